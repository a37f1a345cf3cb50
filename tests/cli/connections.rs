//! Private certificate authorities and proxies, all on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::Workdir;
use crate::support::server::{Response, Server};

/// `openssl s_server`, with a certificate from the authority in `ca.pem`. It answers `a0.` to everything.
struct TlsServer {
    child: Child,
    url: String,
}

impl TlsServer {
    fn start(dir: &Workdir) -> Self {
        let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        dir.shell(&format!(
            "{new} -subj /CN=authority -keyout ca.key -out ca.pem && \
             {new} -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
                   -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
        ))
        .exits(0);
        let mut command = dir.program("openssl");
        command.args("s_server -accept 127.0.0.1:0 -cert server.pem -key server.key".split(' '));
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut replies, mut heard) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let address = heard.by_ref().lines().find_map(|line| Some(line.unwrap().strip_prefix("ACCEPT ")?.to_owned()));
        std::thread::spawn(move || {
            let body = json!({"choices": [{"message": {"content": "a0."}}]}).to_string();
            let reply = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
            let mut lines = heard.split(b'\n').map_while(Result::ok);
            while lines.any(|line| line == b"\r") && replies.write_all(reply.as_bytes()).is_ok() {}
        });
        Self { child, url: format!("https://{}", address.unwrap()) }
    }
}

impl Drop for TlsServer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn a_private_authority_is_trusted_only_when_it_is_given() {
    let dir = Workdir::with_cases(1);
    let server = TlsServer::start(&dir);
    let flags = format!("--provider openai --model m --base-url {}", server.url);
    // Without any authority of the system's, no client could be made.
    dir.shell("openssl req -x509 -newkey ed25519 -nodes -subj /CN=other -keyout other.key -out other.pem").exits(0);
    let dir = dir.env("SSL_CERT_FILE", "other.pem");

    dir.viva(&format!("run s {flags} --run-dir run")).exits(75).says("--ca-cert FILE");
    let stopped = dir.viva(&format!("resume run {flags} --ca-cert other.pem")).exits(75);
    dir.shell(&stopped.next_command().replace("/other.pem", "/ca.pem")).exits(0);

    dir.suite("judged", &[json!({"q": "q0", "must_convey": "It greets."})]);
    dir.fed("run judged --run-dir open", "[BOTMARK_A] Hello.\n");
    dir.viva(&format!("judge open {flags} --ca-cert ca.pem"));
    assert!(dir.read_all("open/judge").contains("a0."));

    dir.viva(&format!("run s {flags} --run-dir later")).exits(75);
    dir.write("viva.toml", "ca_cert = \"ca.pem\"\n");
    dir.viva(&format!("resume later {flags}")).exits(0);
    dir.replayed("by-bot", &["a0."]).exits(0);

    dir.viva(&format!("run s {flags} --ca-cert ca.key")).exits(2).says("ca.key: holds no certificate");
    dir.viva(&format!("run s {flags} --ca-cert absent.pem")).exits(2).says("absent.pem: cannot be read");
}

/// A SOCKS5 proxy that takes every connection to `server`. Returns its address, and the hosts that were asked for.
fn socks_proxy(server: &Server) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, hosts) = (listener.local_addr().unwrap().to_string(), Arc::<Mutex<Vec<String>>>::default());
    let (asked, target) = (Arc::clone(&hosts), server.url.replace("http://", ""));
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let read = |length: u8| {
                let mut bytes = vec![0; length.into()];
                (&client).read_exact(&mut bytes).unwrap();
                bytes
            };
            read(read(2)[1]);
            (&client).write_all(&[5, 0]).unwrap();
            let host = match read(4)[3] {
                3 => String::from_utf8(read(read(1)[0])).unwrap(),
                1 => format!("{:?}", read(4)),
                _ => format!("{:?}", read(16)),
            };
            read(2);
            asked.lock().unwrap().push(host);
            (&client).write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            let server = TcpStream::connect(&target).unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                std::thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (address, hosts)
}

#[test]
fn the_usual_variables_choose_a_proxy_or_none() {
    let server = Server::start(Response::right);
    let (socks, hosts) = socks_proxy(&server);
    // This address reaches the server, and viva does not take it for loopback.
    let mapped = server.url.replace("127.0.0.1", "[::ffff:127.0.0.1]");
    let run = |base_url: &str, variables: &[(&str, &str)]| {
        let dir = Workdir::with_cases(1).env("OPENAI_API_KEY", "test-key-0123");
        let dir = variables.iter().fold(dir, |dir, (name, value)| dir.env(name, value));
        dir.viva(&format!("run s --provider openai --model m --base-url {base_url}")).exits(0);
        std::mem::take(&mut *hosts.lock().unwrap())
    };
    let (by_name, by_address) = (format!("socks5h://{socks}"), format!("socks5://{socks}"));
    assert_eq!(run("http://model.invalid", &[("ALL_PROXY", &by_name)]), ["model.invalid"]);
    assert_eq!(run(&mapped, &[("all_proxy", &by_name)]).len(), 1);
    assert!(run(&mapped, &[("ALL_PROXY", &by_address), ("NO_PROXY", "::ffff:127.0.0.1")]).is_empty());
    assert!(run(&server.url, &[("ALL_PROXY", &by_address)]).is_empty());
    run("http://model.invalid", &[("HTTP_PROXY", &server.url)]);
    assert_eq!(server.requests().last().unwrap().path, "http://model.invalid/chat/completions");
}
