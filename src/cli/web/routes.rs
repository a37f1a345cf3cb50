//! One request, and its response.

use std::cell::RefCell;
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, StatusCode};

use super::guard::Guard;
use crate::session::Review;
use crate::support::{Error, json, limits};

/// How long a request's head, and then its body, may take to arrive.
pub const PATIENCE: Duration = Duration::from_secs(10);

type Response = hyper::Response<Full<Bytes>>;

/// The review is never borrowed across a wait, so requests change it one at a time, and none is cut short.
pub async fn respond(request: Request<Incoming>, guard: &Guard, review: &RefCell<Review>) -> Response {
    const AS_PRINTED: &str = "open the address that `viva review --web` printed";
    let (head, body) = request.into_parts();
    let updated = match (&head.method, guard.admit(&head)) {
        (_, Err(why)) => return refusal(StatusCode::FORBIDDEN, &Error::usage(why, AS_PRINTED)),
        (&Method::GET, Ok("")) => {
            return match review.borrow_mut().page() {
                Ok(page) => response(StatusCode::OK, "text/html; charset=utf-8", page),
                Err(error) => refusal(StatusCode::INTERNAL_SERVER_ERROR, &error),
            };
        }
        (&Method::POST, Ok("rule")) => match text_of(body).await {
            Ok(line) => review.borrow_mut().rule(&line),
            Err((status, error)) => return refusal(status, &error),
        },
        (&Method::POST, Ok("undo")) => review.borrow_mut().undo(),
        _ => return refusal(StatusCode::NOT_FOUND, &Error::usage("there is no such page", AS_PRINTED)),
    };
    match updated {
        Ok(update) => response(StatusCode::OK, "application/json", json::compact(&update)),
        Err(error) => refusal(StatusCode::CONFLICT, &error),
    }
}

async fn text_of(body: Incoming) -> Result<String, (StatusCode, Error)> {
    let refused = |status, problem: &str, fix| Err((status, Error::usage(format!("the ruling {problem}"), fix)));
    match tokio::time::timeout(PATIENCE, Limited::new(body, limits::RULING).collect()).await {
        Ok(Ok(whole)) => String::from_utf8(whole.to_bytes().into())
            .or_else(|_| refused(StatusCode::BAD_REQUEST, "is not UTF-8", "send it from the page")),
        Ok(Err(error)) if error.is::<http_body_util::LengthLimitError>() => {
            let problem = format!("is longer than {} MiB", limits::RULING / limits::MIB);
            refused(StatusCode::PAYLOAD_TOO_LARGE, &problem, "select fewer words")
        }
        Ok(Err(_)) | Err(_) => refused(StatusCode::REQUEST_TIMEOUT, "did not arrive whole", "try again"),
    }
}

/// Plain text, which reads as well in a tab of its own as in the page.
fn refusal(status: StatusCode, error: &Error) -> Response {
    response(status, "text/plain; charset=utf-8", format!("{error}\nfix: {}\n", error.hint()))
}

fn response(status: StatusCode, content_type: &'static str, body: String) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        // The page has the rest of its policy in itself, where this part does not count.
        (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
