//! A mock of the Agones sidecar, written from its REST guide and its page on client SDKs.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use backswing_shared::internal::io::{Worker, runtime};
use serde_json::{Value, json};

/// The GameServer, and how its sidecar behaves.
#[derive(Default)]
pub struct Cluster {
    pub state: &'static str,
    pub port: u16,
    pub annotations: BTreeMap<String, String>,
    pub labels: BTreeMap<String, String>,
    /// Each request, as `POST /ready`.
    pub calls: Vec<String>,
    /// The guide promises the address no sooner.
    pub has_address_only_when_ready: bool,
    /// So many annotations are accepted and then lost, as by a sidecar that restarts.
    pub forgets: u32,
    /// So many of the next requests for each path fail.
    pub fails: BTreeMap<&'static str, u32>,
    /// `/ready` works, the server is allocated at once, and the answer is an error.
    pub loses_the_answer_to_ready: bool,
    pub delay: Duration,
    /// In place of the GameServer.
    pub garbage: Option<Vec<u8>>,
}

pub struct Sidecar {
    pub address: SocketAddr,
    cluster: Arc<Mutex<Cluster>>,
    server: Option<Worker<()>>,
}

impl Sidecar {
    /// It has a port, but is not running yet.
    pub fn new(cluster: Cluster) -> Self {
        let state = "Scheduled";
        let free = TcpListener::bind("127.0.0.1:0").unwrap();
        Self {
            address: free.local_addr().unwrap(),
            cluster: Arc::new(Mutex::new(Cluster { state, ..cluster })),
            server: None,
        }
    }

    pub fn start(&mut self) {
        let listener = TcpListener::bind(self.address).unwrap();
        listener.set_nonblocking(true).unwrap();
        let routes = Router::new()
            .fallback(answer)
            .with_state(self.cluster.clone());
        let serve = async move |stop| {
            let listener = tokio::net::TcpListener::from_std(listener).unwrap();
            tokio::select! {
                _ = axum::serve(listener, routes) => {}
                _ = stop => {}
            }
        };
        self.server = Some(Worker::spawn("sidecar", runtime().unwrap(), serve).unwrap());
    }

    pub fn cluster(&self) -> MutexGuard<'_, Cluster> {
        self.cluster.lock().unwrap()
    }

    pub fn count(&self, call: &str) -> usize {
        self.cluster().calls.iter().filter(|it| *it == call).count()
    }

    /// As `examples/deploy/allocation.yaml` does. Gives the annotations, if the server matched.
    pub fn allocate(&self) -> Option<BTreeMap<String, String>> {
        let mut cluster = self.cluster();
        let label = cluster.labels.get("agones.dev/sdk-invite")?;
        if label != "published" || cluster.state != "Ready" {
            return None;
        }
        cluster.state = "Allocated";
        Some(cluster.annotations.clone())
    }
}

async fn answer(
    State(cluster): State<Arc<Mutex<Cluster>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, Vec<u8>) {
    let delay = cluster.lock().unwrap().delay;
    tokio::time::sleep(delay).await;
    let is_json = headers
        .get("content-type")
        .is_some_and(|it| it == "application/json");
    let body = match serde_json::from_str(&body) {
        Ok(body @ Value::Object(_)) if is_json => body,
        _ if method == Method::GET => Value::Null,
        _ => return (StatusCode::BAD_REQUEST, Vec::new()),
    };
    match cluster.lock().unwrap().handle(&method, uri.path(), &body) {
        Ok(body) => (StatusCode::OK, body),
        Err(status) => (status, br#"{"code":2,"message":"failed"}"#.into()),
    }
}

impl Cluster {
    fn handle(&mut self, method: &Method, path: &str, body: &Value) -> Result<Vec<u8>, StatusCode> {
        self.calls.push(format!("{method} {path}"));
        if let Some(left @ 1..) = self.fails.get_mut(path) {
            *left -= 1;
            return Err(StatusCode::INTERNAL_SERVER_ERROR);
        }
        let text = |field: &str| body[field].as_str().ok_or(StatusCode::BAD_REQUEST);
        let entry = || -> Result<_, StatusCode> {
            Ok([(
                format!("agones.dev/sdk-{}", text("key")?),
                text("value")?.to_owned(),
            )])
        };
        match (method.as_str(), path) {
            ("GET", "/gameserver") => return Ok(self.game_server()),
            ("POST", "/ready") if self.loses_the_answer_to_ready => {
                self.state = "Allocated";
                return Err(StatusCode::GATEWAY_TIMEOUT);
            }
            ("POST", "/ready") => self.state = "Ready",
            ("POST", "/health") => {}
            ("POST", "/shutdown") => self.state = "Shutdown",
            ("PUT", "/metadata/annotation") if self.forgets > 0 => self.forgets -= 1,
            ("PUT", "/metadata/annotation") => self.annotations.extend(entry()?),
            ("PUT", "/metadata/label") => self.labels.extend(entry()?),
            _ => return Err(StatusCode::NOT_FOUND),
        }
        Ok(b"{}".into())
    }

    fn game_server(&self) -> Vec<u8> {
        let mut server = json!({
            "object_meta": {
                "name": "local",
                "generation": "1",
                "annotations": self.annotations,
                "labels": self.labels,
            },
            "status": { "state": self.state },
        });
        if self.state != "Scheduled" || !self.has_address_only_when_ready {
            server["status"]["address"] = json!("127.0.0.1");
            server["status"]["ports"] = json!([{ "name": "default", "port": self.port }]);
        }
        self.garbage.clone().unwrap_or(server.to_string().into())
    }
}
