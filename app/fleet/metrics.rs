//! `--metrics`: a small web server for Prometheus and for health checks.

use std::collections::VecDeque;
use std::net::{SocketAddr, TcpListener};

use anyhow::Context;
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::serve::Listener;
use backswing_host::{Metrics, Monitor};
use backswing_shared::internal::io::{Worker, runtime};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::task::JoinHandle;

/// Past this many the oldest is closed, so idle ones can neither fill memory nor shut others out.
const MAX_CONNECTIONS: usize = 32;
const MAX_REQUEST_BYTES: usize = 16 * 1024;

/// A port that is taken early, so that a host that can't have it leaves nothing behind.
pub(crate) struct MetricsPort(TcpListener);

impl MetricsPort {
    pub fn bind(address: SocketAddr) -> anyhow::Result<Self> {
        let listener = TcpListener::bind(address).with_context(|| {
            format!("can't serve metrics on {address}; choose another address with --metrics")
        })?;
        listener.set_nonblocking(true)?;
        Ok(Self(listener))
    }

    pub fn address(&self) -> anyhow::Result<SocketAddr> {
        Ok(self.0.local_addr()?)
    }

    /// Serves on a thread of its own, until the result is dropped.
    pub fn serve(self, monitor: Monitor) -> anyhow::Result<Worker<()>> {
        let runtime = runtime()?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(self.0)?
        };
        let routes = Router::new()
            .route("/metrics", get(metrics))
            .route("/healthz", get(health))
            .with_state(monitor);
        let serve = async move |stop| {
            tokio::select! {
                _ = accept_all(listener, routes) => {}
                _ = stop => {}
            }
        };
        Ok(Worker::spawn("metrics", runtime, serve)?)
    }
}

async fn accept_all(mut listener: tokio::net::TcpListener, routes: Router) {
    let mut connections: VecDeque<JoinHandle<_>> = VecDeque::new();
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        connections.retain(|connection| !connection.is_finished());
        if connections.len() >= MAX_CONNECTIONS
            && let Some(oldest) = connections.pop_front()
        {
            oldest.abort();
        }
        let service = TowerToHyperService::new(routes.clone());
        let connection = http1::Builder::new()
            .max_buf_size(MAX_REQUEST_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        connections.push_back(tokio::spawn(connection));
    }
}

async fn metrics(State(monitor): State<Monitor>) -> impl IntoResponse {
    let page = monitor.metrics().to_prometheus();
    ([(CONTENT_TYPE, Metrics::PROMETHEUS_CONTENT_TYPE)], page)
}

async fn health(State(monitor): State<Monitor>) -> (StatusCode, &'static str) {
    if monitor.is_ticking() {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "ticks have stopped\n")
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::TcpStream;
    use std::sync::mpsc;
    use std::time::Duration;

    use backswing_arena::{Arena, Scene};
    use backswing_host::HostThread;

    use super::*;

    #[test]
    fn the_health_check_fails_while_the_game_is_stuck_and_metrics_are_still_served() {
        let host = HostThread::builder(Arena::new(Scene::Post, 1))
            .spawn()
            .unwrap();
        let port = MetricsPort::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let address = port.address().unwrap();
        let _server = port.serve(host.monitor()).unwrap();
        let config = ureq::config::Config::builder()
            .proxy(None)
            .http_status_as_error(false);
        let agent = config.build().new_agent();
        let status = |path| {
            agent
                .get(format!("http://{address}{path}"))
                .call()
                .unwrap()
                .status()
        };
        let comes_to = |wanted| {
            (0..3000).any(|_| {
                std::thread::sleep(Duration::from_millis(20));
                status("/healthz") == wanted
            })
        };

        let connect = |_| TcpStream::connect(address).unwrap();
        let mut idle = Vec::from_iter((0..=MAX_CONNECTIONS).map(connect));
        idle[0]
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        assert_eq!(idle[0].read(&mut [0]).unwrap(), 0, "the oldest is closed");

        assert!(comes_to(StatusCode::OK));
        let (release, stuck) = mpsc::channel::<()>();
        host.between_ticks(move |_| stuck.recv().unwrap_or_default());
        assert!(comes_to(StatusCode::SERVICE_UNAVAILABLE));
        assert_eq!(status("/metrics"), StatusCode::OK);
        drop(release);
        assert!(comes_to(StatusCode::OK));
        assert!(host.monitor().metrics().skipped_ticks > 100);
    }
}
