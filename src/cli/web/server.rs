//! Listening until Ctrl-C.

use std::cell::RefCell;
use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};

use super::guard::Guard;
use super::routes::{PATIENCE, respond};
use crate::session::Review;
use crate::support::{Error, Signals};

/// Any more wait their turn.
const CONNECTIONS: usize = 64;
const HEAD_BYTES: usize = 64 * 1024;
/// For a client that stops reading.
const LONGEST: Duration = Duration::from_secs(600);

/// Serves the review until a signal comes, and gives it back. `announce` gets the page's address.
pub fn serve(review: Review, port: u16, announce: impl FnOnce(&str) -> Result<(), Error>) -> Result<Review, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::system("start"))?;
    let review = RefCell::new(review);
    runtime.block_on(async {
        let mut signals = Signals::listen().map_err(Error::system("listen for signals"))?;
        let unusable = |error| {
            Error::usage(
                format!("cannot listen on port {port}: {error}"),
                "give another --port, or none for a free one",
            )
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unusable)?;
        let guard = Guard::new(listener.local_addr().map_err(unusable)?.port())?;
        announce(&guard.address())?;
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                _ = Signals::next_of(Some(&mut signals)) => return Ok::<(), Error>(()),
                Some(()) = connections.next() => {}
                accepted = listener.accept(), if connections.len() < CONNECTIONS => match accepted {
                    Ok((stream, _)) => connections.push(converse(stream, &guard, &review)),
                    // The client has left, or descriptors are short until another connection ends.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                },
            }
        }
    })?;
    Ok(review.into_inner())
}

async fn converse(stream: TcpStream, guard: &Guard, review: &RefCell<Review>) {
    let service = service_fn(|request| async { Ok::<_, Infallible>(respond(request, guard, review).await) });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .max_buf_size(HEAD_BYTES)
        .keep_alive(false)
        .serve_connection(TokioIo::new(stream), service);
    // A connection that fails concerns only its client.
    let _ = tokio::time::timeout(LONGEST, connection).await;
}
