//! The REST API of the Agones sidecar (agones.dev/site/docs/guides/client-sdks/rest).

use std::collections::BTreeMap;
use std::env::{self, VarError};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::Context;
use backswing_shared::Address;
use serde::Deserialize;
use serde_json::json;
use ureq::Agent;
use ureq::http::{Method, Request};

use crate::process::terminal::WrongCall;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
const DEFAULT_PORT: u16 = 9358;

/// The sidecar puts this before the key of each label and annotation that we set.
const KEY_PREFIX: &str = "agones.dev/sdk-";

const ANSWER_WITHIN: Duration = Duration::from_secs(10);
/// Kubernetes allows 256 KiB of annotations.
const MAX_ANSWER_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Sidecar {
    agent: Agent,
    port: u16,
}

impl Sidecar {
    /// It may not be running yet.
    pub fn from_environment() -> Result<Self, WrongCall> {
        let port = match env::var(PORT_VARIABLE) {
            Err(VarError::NotPresent) => DEFAULT_PORT,
            text => {
                let text = text.unwrap_or_default();
                let wrong = |_| WrongCall(format!("{PORT_VARIABLE} is {text:?}, not a port"));
                text.trim().parse().map_err(wrong)?
            }
        };
        // The invite must not go to a proxy that the pod has for the outside.
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .timeout_global(Some(ANSWER_WITHIN));
        Ok(Self {
            agent: config.build().new_agent(),
            port,
        })
    }

    pub(super) fn game_server(&self) -> anyhow::Result<GameServer> {
        let answer = self.call(Method::GET, "/gameserver", "")?;
        // serde's own message could quote the invite.
        serde_json::from_slice(&answer)
            .ok()
            .context("the Agones sidecar's answer to GET /gameserver is not a GameServer in JSON")
    }

    pub(super) fn ready(&self) -> anyhow::Result<()> {
        self.call(Method::POST, "/ready", "{}").map(drop)
    }

    pub(super) fn health(&self) -> anyhow::Result<()> {
        self.call(Method::POST, "/health", "{}").map(drop)
    }

    pub(super) fn shutdown(&self) -> anyhow::Result<()> {
        self.call(Method::POST, "/shutdown", "{}").map(drop)
    }

    pub(super) fn set_annotation(&self, key: &str, value: &str) -> anyhow::Result<()> {
        self.set("/metadata/annotation", key, value)
    }

    pub(super) fn set_label(&self, key: &str, value: &str) -> anyhow::Result<()> {
        self.set("/metadata/label", key, value)
    }

    fn set(&self, path: &str, key: &str, value: &str) -> anyhow::Result<()> {
        let body = json!({ "key": key, "value": value }).to_string();
        self.call(Method::PUT, path, &body).map(drop)
    }

    fn call(&self, method: Method, path: &str, body: &str) -> anyhow::Result<Vec<u8>> {
        let send = || {
            let request = Request::builder()
                .method(&method)
                .uri(format!("http://localhost:{}{path}", self.port))
                .header("Content-Type", "application/json");
            let mut response = match body {
                "" => self.agent.run(request.body(())?),
                body => self.agent.run(request.body(body)?),
            }?;
            anyhow::ensure!(response.status().is_success(), "{}", response.status());
            let answer = response.body_mut().with_config().limit(MAX_ANSWER_BYTES);
            Ok(answer.read_to_vec()?)
        };
        send().with_context(|| {
            format!(
                "{method} {path} failed at the Agones sidecar, on port {}",
                self.port
            )
        })
    }
}

/// The parts that we use. Protocol Buffers' JSON may leave out any field, or give it as null.
#[derive(Default, Deserialize)]
pub(super) struct GameServer {
    #[serde(alias = "objectMeta")]
    object_meta: Option<Metadata>,
    status: Option<Status>,
}

#[derive(Deserialize)]
struct Metadata {
    annotations: Option<BTreeMap<String, String>>,
    labels: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct Status {
    state: Option<String>,
    address: Option<String>,
    ports: Option<Vec<Port>>,
}

#[derive(Deserialize)]
struct Port {
    name: Option<String>,
    port: Option<u16>,
}

impl GameServer {
    pub fn state(&self) -> Option<&str> {
        self.status.as_ref()?.state.as_deref()
    }

    /// One that we have set.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        ours(self.object_meta.as_ref()?.annotations.as_ref()?, key)
    }

    /// One that we have set.
    pub fn label(&self, key: &str) -> Option<&str> {
        ours(self.object_meta.as_ref()?.labels.as_ref()?, key)
    }

    /// Where guests reach the server, once Agones knows: at the port named `default`, or the first.
    pub fn public_address(&self) -> anyhow::Result<Option<Address>> {
        let Some(Status {
            address: Some(host),
            ports: Some(ports),
            ..
        }) = &self.status
        else {
            return Ok(None);
        };
        let is_default = |port: &&Port| port.name.as_deref() == Some("default");
        let port = ports.iter().find(is_default).or(ports.first());
        let port = port.and_then(|port| port.port).unwrap_or(0);
        if host.is_empty() || port == 0 {
            return Ok(None);
        }
        let address = match host.parse::<IpAddr>() {
            Ok(ip) => SocketAddr::new(ip, port).into(),
            Err(_) => format!("{host}:{port}")
                .parse()
                .with_context(|| format!("Agones gives this server the address {host:?}"))?,
        };
        Ok(Some(address))
    }
}

fn ours<'a>(entries: &'a BTreeMap<String, String>, key: &str) -> Option<&'a str> {
    entries
        .get(&format!("{KEY_PREFIX}{key}"))
        .map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_is_an_ip_or_a_name_with_the_default_port_or_is_not_known_yet() {
        let address = |status: serde_json::Value| {
            let server: GameServer = serde_json::from_value(json!({ "status": status })).unwrap();
            let address = server.public_address().map_err(drop)?;
            Ok(address.map(|address| address.to_string()))
        };
        let ports = json!([{ "name": "metrics", "port": 1 }, { "name": "default", "port": 7777 }]);
        for (host, expected) in [
            ("192.0.2.1", Ok(Some("192.0.2.1:7777".to_owned()))),
            ("2001:db8::1", Ok(Some("[2001:db8::1]:7777".to_owned()))),
            ("node.example", Ok(Some("node.example:7777".to_owned()))),
            ("", Ok(None)),
            ("a b/c", Err(())),
        ] {
            assert_eq!(
                address(json!({ "address": host, "ports": ports })),
                expected
            );
        }
        assert_eq!(address(json!(null)), Ok(None));
        assert_eq!(address(json!({ "address": "a", "ports": [{}] })), Ok(None));
    }
}
