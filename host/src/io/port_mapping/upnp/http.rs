//! HTTP to the router, and to nobody else, within limits of time and size.

use std::net::Ipv4Addr;
use std::time::Duration;

use backswing_shared::internal::text::clean_reason;
use ureq::http::{Response, Uri};
use ureq::{Agent, Body};

use crate::{MappingError, MappingProtocol::Upnp};

/// For one whole call, however slowly its bytes come.
const TIMEOUT: Duration = Duration::from_secs(4);
/// A description is a few kB.
const MAX_BODY_BYTES: u64 = 256 * 1024;

#[derive(Clone)]
pub(super) struct HttpClient {
    agent: Agent,
    router: Ipv4Addr,
}

impl HttpClient {
    pub fn new(router: Ipv4Addr) -> Self {
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .max_idle_connections(0)
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .build();
        let agent = config.new_agent();
        Self { agent, router }
    }

    pub fn get(&self, url: &str) -> Result<String, MappingError> {
        let request = self.agent.get(check(url, self.router)?);
        let response = request.call().map_err(explain)?;
        if !response.status().is_success() {
            let cause = format!("its description has the status {}", response.status());
            return Err(MappingError::bad_answer(Upnp, cause));
        }
        text_of(response)
    }

    /// Whether the call succeeded, and its answer.
    pub fn post(
        &self,
        url: &str,
        soap_action: &str,
        envelope: &str,
    ) -> Result<(bool, String), MappingError> {
        let response = self
            .agent
            .post(check(url, self.router)?)
            // Some routers know these names only in this case.
            .header_raw("Content-Type", b"text/xml; charset=\"utf-8\"")
            .header_raw("Content-Length", envelope.len().to_string().as_bytes())
            .header_raw("SOAPAction", soap_action.as_bytes())
            .send(envelope)
            .map_err(explain)?;
        Ok((response.status().is_success(), text_of(response)?))
    }
}

/// An answer could otherwise have us call any machine that we can reach.
pub(super) fn check(url: &str, router: Ipv4Addr) -> Result<Uri, MappingError> {
    let is_the_routers =
        |uri: &Uri| uri.scheme_str() == Some("http") && uri.host() == Some(&router.to_string());
    url.parse().ok().filter(is_the_routers).ok_or_else(|| {
        let cause = format!("it points away from the router, to {}", clean_reason(url));
        MappingError::bad_answer(Upnp, cause)
    })
}

/// The URL that `reference` means, in a document at `base`.
pub(super) fn join(base: &str, reference: &str) -> String {
    if reference.contains("://") {
        return reference.to_owned();
    }
    let after_scheme = base.find("://").map_or(0, |at| at + "://".len());
    let slash = if reference.starts_with('/') {
        base[after_scheme..].find('/')
    } else {
        base[after_scheme..].rfind('/')
    };
    let kept = slash.map_or(base, |at| &base[..after_scheme + at]);
    format!("{kept}/{}", reference.trim_start_matches('/'))
}

fn text_of(mut response: Response<Body>) -> Result<String, MappingError> {
    let body = response.body_mut().with_config().limit(MAX_BODY_BYTES);
    Ok(String::from_utf8_lossy(&body.read_to_vec().map_err(explain)?).into_owned())
}

fn explain(error: ureq::Error) -> MappingError {
    let cause = match error {
        ureq::Error::Timeout(_) => "it takes too long".to_owned(),
        ureq::Error::BodyExceedsLimit(_) | ureq::Error::LargeResponseHeader(..) => {
            "it is too large".to_owned()
        }
        error => clean_reason(&error.to_string()),
    };
    MappingError::bad_answer(Upnp, cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_control_url_may_be_whole_or_relative() {
        for (base, reference, whole) in [
            ("http://r:1/a/d.xml", "/ctl", "http://r:1/ctl"),
            ("http://r:1/a/d.xml", "ctl", "http://r:1/a/ctl"),
            ("http://r:1", "ctl?x=1", "http://r:1/ctl?x=1"),
            ("http://r:1/d.xml", "http://r:2/ctl", "http://r:2/ctl"),
        ] {
            assert_eq!(join(base, reference), whole);
        }
    }
}
