//! A request body, read in chunks under the body timeout and the memory budget.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::{HeaderMap, header};
use bytes::Bytes;
use rowgate_core::error::Error;
use rowgate_engine::{ExecutionContext, Reservation};
use tokio::time::{Instant, timeout};

use super::error::BodyError;
use crate::server::error::unwrap_body_error;
use crate::server::transport::{Connection, MinRateTimeout, with_wakeups_deferred};

/// How long the unread part of a body is discarded before its connection is closed.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
enum StreamStatus {
    /// The client sent `Expect: 100-continue`, and sends nothing until the first read responds to it.
    AwaitingContinue,
    Receiving,
    Ended,
    Failed,
}

struct BodyStream {
    body: Body,
    status: StreamStatus,
    timeout: MinRateTimeout,
    received_bytes: u64,
    /// Covers the buffered bytes and whatever is parsed from them.
    reservation: Reservation,
}

struct BodyInner {
    /// Locked for one poll at a time, because the multipart parser leaves its reads suspended.
    stream: Mutex<BodyStream>,
    connection: Connection,
    content_length: u64,
    initial_timeout: MinRateTimeout,
}

/// A shared handle. Clones read the same stream.
#[derive(Clone)]
pub struct RequestBody(Arc<BodyInner>);

struct BodyChunk {
    bytes: Bytes,
    /// Whether the body is known to end after `bytes`.
    is_last: bool,
}

/// The result of [`RequestBody::read_prefix`].
pub enum BodyPrefix {
    Complete(Bytes),
    /// More than `max_bytes` have arrived, and more may follow.
    Partial(Bytes),
}

impl RequestBody {
    pub fn new(
        context: &ExecutionContext,
        body: Body,
        headers: &HeaderMap,
        connection: &Connection,
        timeout: MinRateTimeout,
    ) -> Self {
        let expect = headers.get(header::EXPECT);
        let status = if body.is_end_stream() {
            StreamStatus::Ended
        } else if expect.is_some_and(|value| value.as_bytes().eq_ignore_ascii_case(b"100-continue")) {
            StreamStatus::AwaitingContinue
        } else {
            StreamStatus::Receiving
        };
        let content_length = body.size_hint().lower();
        let reservation = context.create_memory_reservation("the body");
        let stream = Mutex::new(BodyStream { body, status, timeout, received_bytes: 0, reservation });
        Self(Arc::new(BodyInner {
            stream,
            connection: connection.clone(),
            content_length,
            initial_timeout: timeout,
        }))
    }

    /// Wraps `part`, which is one part of this multipart body.
    pub fn create_part(&self, part: Body) -> Self {
        Self::new(&self.get_context(), part, &HeaderMap::new(), self.connection(), self.0.initial_timeout)
    }

    pub fn connection(&self) -> &Connection {
        &self.0.connection
    }

    pub fn get_context(&self) -> ExecutionContext {
        self.lock_stream().reservation.context().clone()
    }

    /// Returns the `Content-Length`, or 0 without one.
    pub fn get_content_length(&self) -> u64 {
        self.0.content_length
    }

    /// Returns the `Content-Length`, or else the number of bytes that were read.
    pub fn count_bytes(&self) -> u64 {
        match self.0.content_length {
            0 => self.lock_stream().received_bytes,
            content_length => content_length,
        }
    }

    /// Grows the body's reservation to `byte_count`. It is freed after the handler has returned.
    pub fn reserve_memory(&self, byte_count: usize) -> Result<(), Error> {
        self.lock_stream().reservation.try_grow_to(byte_count)
    }

    fn lock_stream(&self) -> MutexGuard<'_, BodyStream> {
        self.0.stream.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the next non-empty chunk, or `None` at the end. It is cancellation safe.
    pub async fn read_chunk(&self) -> Result<Option<Bytes>, Error> {
        Ok(Some(self.receive_chunk().await?.bytes).filter(|bytes| !bytes.is_empty()))
    }

    async fn receive_chunk(&self) -> Result<BodyChunk, Error> {
        // Most chunks have already arrived, and need neither the clock nor a timer.
        match poll_fn(|task_context| Poll::Ready(self.lock_stream().poll_chunk(task_context, None))).await {
            Poll::Ready(result) => result,
            Poll::Pending => Box::pin(self.wait_for_chunk()).await,
        }
    }

    async fn wait_for_chunk(&self) -> Result<BodyChunk, Error> {
        let (wait_start, body_timeout) = (Instant::now(), self.lock_stream().timeout);
        let future = poll_fn(|task_context| self.lock_stream().poll_chunk(task_context, Some(wait_start)));
        timeout(body_timeout.remaining(), future).await.unwrap_or_else(|_| {
            self.lock_stream().status = StreamStatus::Failed;
            let (idle_timeout, min_rate) = (body_timeout.idle_timeout(), body_timeout.get_violated_rate());
            Err(BodyError::Timeout { idle_timeout, min_rate }.into())
        })
    }

    /// Reads until the body ends or exceeds `max_bytes`.
    pub async fn read_prefix(&self, max_bytes: usize) -> Result<BodyPrefix, Error> {
        let mut buffer = Vec::new();
        loop {
            let BodyChunk { bytes, is_last } = self.receive_chunk().await?;
            // Most small bodies arrive as one chunk, and need no copy.
            if buffer.is_empty() && is_last && bytes.len() <= max_bytes {
                return Ok(BodyPrefix::Complete(bytes));
            }
            buffer.extend_from_slice(&bytes);
            if buffer.len() > max_bytes {
                return Ok(BodyPrefix::Partial(buffer.into()));
            }
            // hyper's own buffer has grown by the same amount.
            self.reserve_memory(2 * buffer.capacity())?;
            if is_last {
                return Ok(BodyPrefix::Complete(buffer.into()));
            }
        }
    }

    /// Frees the reservation, discards the unread bytes, and returns whether the body reached its end.
    ///
    /// Many clients and proxies read the response only after sending the whole body, and would otherwise report
    /// a reset connection.
    pub async fn drain_remainder(&self) -> bool {
        let status = {
            let mut stream = self.lock_stream();
            stream.reservation.free();
            stream.status
        };
        if status != StreamStatus::Receiving {
            return status == StreamStatus::Ended;
        }
        let discard_chunks = async {
            while self.read_chunk().await?.is_some() {}
            Ok::<_, Error>(())
        };
        matches!(Box::pin(timeout(DRAIN_TIMEOUT, discard_chunks)).await, Ok(Ok(())))
    }
}

impl BodyStream {
    /// Only the last chunk may be empty. `wait_start` is set if an earlier poll for this chunk was pending.
    fn poll_chunk(
        &mut self,
        task_context: &mut Context<'_>,
        wait_start: Option<Instant>,
    ) -> Poll<Result<BodyChunk, Error>> {
        let mut bytes = Bytes::new();
        while bytes.is_empty() && self.status != StreamStatus::Ended {
            self.status = StreamStatus::Receiving;
            // Taking a chunk wakes the connection to read the next, which is unnecessary after the last.
            let (frame, has_deferred_wakeup) =
                with_wakeups_deferred(|| Pin::new(&mut self.body).poll_frame(task_context));
            let is_last = self.body.is_end_stream();
            if has_deferred_wakeup && !is_last {
                task_context.waker().wake_by_ref();
            }
            let frame = ready!(frame).transpose().map_err(|error| self.record_failure(error))?;
            if is_last || frame.is_none() {
                self.status = StreamStatus::Ended;
            }
            bytes = frame.and_then(|frame| frame.into_data().ok()).unwrap_or_default();
        }
        self.received_bytes += bytes.len() as u64;
        let is_last = self.status == StreamStatus::Ended;
        if !is_last {
            self.timeout
                .record_transfer(wait_start.map_or(Duration::ZERO, |start| start.elapsed()), bytes.len());
        }
        Poll::Ready(Ok(BodyChunk { bytes, is_last }))
    }

    #[cold]
    fn record_failure(&mut self, error: axum::Error) -> Error {
        self.status = StreamStatus::Failed;
        match unwrap_body_error(error).downcast::<Error>() {
            Ok(error) => *error,
            Err(error) => BodyError::Truncated { cause: error.to_string() }.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::stream;
    use rowgate_core::error::ErrorCode;

    use super::*;

    async fn create_body(body: Body) -> RequestBody {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let stream = tokio::net::TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let timeout = MinRateTimeout::new(Duration::from_millis(10), 0);
        let connection = Connection::new(stream, Duration::ZERO, Duration::ZERO, timeout);
        RequestBody::new(&ExecutionContext::default(), body, &HeaderMap::new(), &connection, timeout)
    }

    #[tokio::test]
    async fn a_stalled_body_times_out_and_is_not_drained() {
        let body = create_body(Body::from_stream(stream::pending::<std::io::Result<Bytes>>())).await;
        assert_eq!(body.read_chunk().await.unwrap_err().get_code(), ErrorCode::RequestTimeout);
        assert!(!body.drain_remainder().await);
    }

    #[tokio::test]
    async fn the_prefix_limit_is_inclusive() {
        assert!(matches!(create_body("abc".into()).await.read_prefix(3).await, Ok(BodyPrefix::Complete(_))));
        assert!(matches!(create_body("abc".into()).await.read_prefix(2).await, Ok(BodyPrefix::Partial(_))));
    }
}
