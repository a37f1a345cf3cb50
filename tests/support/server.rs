//! A loopback HTTP server that can also misbehave below the level of HTTP.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};

use serde_json::{Value, json};

/// A judge's reply to a brief on one answer. `ruling` gets each finding's term.
pub fn rulings(brief: &Value, ruling: impl Fn(&str) -> &'static str) -> String {
    let one = |finding: &Value| {
        let ruling = ruling(finding["term"].as_str().unwrap());
        json!({"finding": finding["finding"], "quote": brief["answer"], "reason": "So it reads.", "ruling": ruling})
    };
    json!({"rulings": brief["findings"].as_array().unwrap().iter().map(one).collect::<Vec<_>>()}).to_string()
}

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub headers: HashMap<String, String>,
    pub raw: String,
    pub body: Value,
    /// How many requests came before it.
    pub number: usize,
}

impl Request {
    /// The last message's content.
    pub fn prompt(&self) -> &Value {
        &self.body["messages"].as_array().unwrap().last().unwrap()["content"]
    }

    /// The same, if it is a judge's brief.
    pub fn brief(&self) -> Option<Value> {
        serde_json::from_str(self.prompt().as_str()?).ok()
    }
}

pub enum Response {
    Whole(u16, Vec<(&'static str, String)>, String),
    /// These bytes, and then the connection closes.
    Raw(String),
    /// Nothing, until the client gives up.
    Silence,
}

impl Response {
    pub fn json(status: u16, body: &Value) -> Self {
        Self::Whole(status, vec![("content-type", "application/json".into())], body.to_string())
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        if let Self::Whole(_, headers, _) = &mut self {
            headers.push((name, value.to_owned()));
        }
        self
    }

    pub fn stream(events: &[String]) -> Self {
        Self::Raw(format!(
            "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n{}",
            events.concat()
        ))
    }

    pub fn chat(content: impl Into<Value>, finish_reason: &str) -> Self {
        let choice =
            json!({"message": {"role": "assistant", "content": content.into()}, "finish_reason": finish_reason});
        Self::json(200, &json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}))
    }

    /// The right answer to a question of a numbered suite, in OpenAI's dialect.
    pub fn right(request: &Request) -> Self {
        Self::chat(super::right_answer(request.prompt()), "stop")
    }
}

pub fn anthropic_message(text: &str) -> Value {
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 0, "output_tokens": 5});
    json!({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": usage})
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(respond: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (requests, respond) = (Arc::clone(&server.requests), Arc::new(respond));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, respond) = (Arc::clone(&requests), Arc::clone(&respond));
                std::thread::spawn(move || serve(stream, &requests, &*respond));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    /// The flags that choose this server as an OpenAI-compatible one.
    pub fn as_judge(&self) -> String {
        self.flags().replace("--", "--judge-")
    }

    pub fn flags(&self) -> String {
        format!("--provider openai --model m --base-url {}/v1", self.url)
    }
}

fn serve(mut stream: TcpStream, requests: &Mutex<Vec<Request>>, respond: &dyn Fn(&Request) -> Response) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    loop {
        let mut request = read_request(&mut stream)?;
        {
            let mut requests = requests.lock().unwrap();
            request.number = requests.len();
            requests.push(request.clone());
        }
        match respond(&request) {
            Response::Whole(status, headers, body) => {
                let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
                let whole = format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len());
                stream.write_all(whole.as_bytes()).ok()?;
            }
            Response::Raw(bytes) => return stream.write_all(bytes.as_bytes()).ok(),
            Response::Silence => return stream.read_to_end(&mut Vec::new()).ok().map(drop),
        }
    }
}

fn read_request(stream: &mut TcpStream) -> Option<Request> {
    let (mut bytes, mut chunk) = (Vec::new(), vec![0; 1 << 16]);
    loop {
        let length = stream.read(&mut chunk).ok().filter(|&length| length > 0)?;
        bytes.extend_from_slice(&chunk[..length]);
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(start) = head.parse(&bytes).ok()? else { continue };
        let headers: HashMap<_, _> = head
            .headers
            .iter()
            .map(|header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned()))
            .collect();
        if bytes.len() >= start + headers.get("content-length").map_or(0, |length| length.parse().unwrap()) {
            let raw = String::from_utf8_lossy(&bytes[start..]).into_owned();
            let body = serde_json::from_str(&raw).unwrap_or_default();
            return Some(Request {
                method: head.method?.into(),
                path: head.path?.into(),
                headers,
                raw,
                body,
                number: 0,
            });
        }
    }
}

/// Holds a server's replies back until the test lets them go.
#[derive(Clone, Default)]
pub struct Latch(Arc<(Mutex<bool>, Condvar)>);

impl Latch {
    pub fn wait(&self) {
        drop(self.0.1.wait_while(self.0.0.lock().unwrap(), |is_open| !*is_open));
    }

    pub fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }
}
