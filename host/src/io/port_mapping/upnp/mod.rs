//! UPnP's Internet Gateway Device: a search, a description in XML, and then SOAP calls over HTTP.

mod http;
mod search;
mod xml;

use std::net::{Ipv4Addr, SocketAddrV4};
use std::time::Duration;

use backswing_shared::internal::io::random_bytes;
use backswing_shared::internal::text::clean_reason;

use self::http::HttpClient;
use super::lease::{Grant, Request, check_public};
use super::{MappingError, MappingProtocol::Upnp};

/// The services that forward ports.
const SERVICES: [&str; 3] = [
    "urn:schemas-upnp-org:service:WANIPConnection:2",
    "urn:schemas-upnp-org:service:WANIPConnection:1",
    "urn:schemas-upnp-org:service:WANPPPConnection:1",
];
/// A router may list one for each kind of line, of which only one is connected.
const MAX_SERVICES: usize = 4;

/// The router never chooses another port for us, so we try this many.
const MAX_TRIES: usize = 6;

/// A mapping that can't be extended is made anew once it has this many seconds left, or fewer.
const LAST_SECONDS: u32 = 150;

const NOT_AUTHORIZED: u16 = 606;
const NO_SUCH_ENTRY: u16 = 714;
const PORT_IS_TAKEN: u16 = 718;
const ONLY_PERMANENT_LEASES: u16 = 725;

/// One service of a router.
pub(super) struct Gateway {
    client: HttpClient,
    service: &'static str,
    control_url: String,
    /// The public port that we hold.
    port: Option<u16>,
    takes_only_permanent_leases: bool,
}

/// How a call was answered.
enum Reply {
    Done(xml::Values),
    Fault { code: u16, description: String },
}

impl Gateway {
    /// The router's first service that has a public address.
    pub fn find(request: &Request) -> Result<Self, MappingError> {
        let client = HttpClient::new(request.router);
        let location = search::description_url(request)?;
        let services = services_in(&client.get(&location)?, &location)?;
        let mut failure = MappingError::refused(Upnp, "it has no service that forwards ports");
        for (index, (service, control_url)) in services.into_iter().enumerate() {
            let gateway = Self {
                client: client.clone(),
                service,
                control_url,
                port: None,
                takes_only_permanent_leases: false,
            };
            match gateway.public_ip() {
                Ok(_) => return Ok(gateway),
                Err(error) if index == 0 || error.weight() > failure.weight() => failure = error,
                Err(_) => {}
            }
        }
        Err(failure)
    }

    /// Makes the mapping, or renews it.
    pub fn map(&mut self, request: &Request) -> Result<Grant, MappingError> {
        let ip = self.public_ip()?;
        let mut port = request.public_port;
        for tries_left in (0..MAX_TRIES).rev() {
            match self.add(request, port)? {
                Reply::Done(_) => break,
                Reply::Fault { code, description } => match code {
                    // Some routers say this of our own mapping too, when asked to renew it.
                    PORT_IS_TAKEN if tries_left > 0 => match self.seconds_left(request, port)? {
                        None => port = random_port()?,
                        Some(1..=LAST_SECONDS) => self.delete(port)?,
                        Some(_) => break,
                    },
                    ONLY_PERMANENT_LEASES if tries_left > 0 => {
                        self.takes_only_permanent_leases = true;
                    }
                    _ => return Err(refusal(code, &description)),
                },
            }
        }
        self.port = Some(port);
        Ok(Grant {
            public: SocketAddrV4::new(ip, port),
            lifetime: Duration::from_secs(request.seconds.into()),
        })
    }

    pub fn unmap(&self) -> Result<(), MappingError> {
        self.port.map_or(Ok(()), |port| self.delete(port))
    }

    /// How long the mapping of `port` has to go, if it leads to us. Zero is for ever.
    fn seconds_left(&self, request: &Request, port: u16) -> Result<Option<u32>, MappingError> {
        let Reply::Done(entry) = self.call("GetSpecificPortMappingEntry", &naming(port))? else {
            return Ok(None);
        };
        let field = |name| entry.first(name).unwrap_or_default();
        let leads_to = format!(
            "{}:{}",
            field("NewInternalClient"),
            field("NewInternalPort")
        );
        let is_ours = leads_to.parse() == Ok(request.local);
        Ok(is_ours.then(|| field("NewLeaseDuration").parse().unwrap_or(0)))
    }

    fn delete(&self, port: u16) -> Result<(), MappingError> {
        match self.call("DeletePortMapping", &naming(port))? {
            Reply::Fault { code, description } if code != NO_SUCH_ENTRY => {
                Err(refusal(code, &description))
            }
            _ => Ok(()),
        }
    }

    fn public_ip(&self) -> Result<Ipv4Addr, MappingError> {
        let values = match self.call("GetExternalIPAddress", "")? {
            Reply::Done(values) => values,
            Reply::Fault { code, description } => return Err(refusal(code, &description)),
        };
        let ip = match values.first("NewExternalIPAddress") {
            Some("") => Some(Ipv4Addr::UNSPECIFIED),
            text => text.and_then(|text| text.parse().ok()),
        };
        check_public(ip.ok_or_else(|| MappingError::bad_answer(Upnp, "it has no IPv4 address"))?)
    }

    fn add(&self, request: &Request, port: u16) -> Result<Reply, MappingError> {
        let (local_ip, local_port) = (request.local.ip(), request.local.port());
        let seconds = if self.takes_only_permanent_leases {
            0
        } else {
            request.seconds
        };
        let arguments = format!(
            "{}<NewInternalPort>{local_port}</NewInternalPort>\
             <NewInternalClient>{local_ip}</NewInternalClient>\
             <NewEnabled>1</NewEnabled>\
             <NewPortMappingDescription>Backswing</NewPortMappingDescription>\
             <NewLeaseDuration>{seconds}</NewLeaseDuration>",
            naming(port)
        );
        self.call("AddPortMapping", &arguments)
    }

    fn call(&self, action: &str, arguments: &str) -> Result<Reply, MappingError> {
        let service = self.service;
        let envelope = format!(
            "<?xml version=\"1.0\"?>\
             <s:Envelope xmlns:s=\"http://schemas.xmlsoap.org/soap/envelope/\" \
             s:encodingStyle=\"http://schemas.xmlsoap.org/soap/encoding/\"><s:Body>\
             <u:{action} xmlns:u=\"{service}\">{arguments}</u:{action}>\
             </s:Body></s:Envelope>"
        );
        let soap_action = format!("\"{service}#{action}\"");
        let (is_success, body) = self
            .client
            .post(&self.control_url, &soap_action, &envelope)?;
        if is_success {
            xml::Values::read(&body).map(Reply::Done)
        } else {
            fault_in(&body)
        }
    }
}

/// Each service that forwards ports and its control URL, in the description that is at `location`.
fn services_in(
    description: &str,
    location: &str,
) -> Result<Vec<(&'static str, String)>, MappingError> {
    let description = xml::Values::read(description)?;
    let base = description.first("URLBase").filter(|base| !base.is_empty());
    let base = base.unwrap_or(location);
    let services = description.services().filter_map(|(kind, control_url)| {
        let service = SERVICES.into_iter().find(|known| *known == kind)?;
        Some((service, http::join(base, control_url)))
    });
    Ok(services.take(MAX_SERVICES).collect())
}

fn fault_in(body: &str) -> Result<Reply, MappingError> {
    let values = xml::Values::read(body)?;
    let code = values.first("errorCode").and_then(|code| code.parse().ok());
    Ok(Reply::Fault {
        code: code.ok_or_else(|| MappingError::bad_answer(Upnp, "it fails with no code"))?,
        description: clean_reason(values.first("errorDescription").unwrap_or_default()),
    })
}

/// For the fuzzer: what is wrong with `text` as each of UPnP's answers.
pub(super) fn errors_in(request: &Request, text: &str) -> Vec<MappingError> {
    let mut urls = Vec::from_iter(search::location_in(text));
    let mut errors = Vec::new();
    match services_in(text, &format!("http://{}/root.xml", request.router)) {
        Ok(services) => urls.extend(services.into_iter().map(|(_, url)| url)),
        Err(error) => errors.push(error),
    }
    if let Ok(Reply::Fault { code, description }) = fault_in(text) {
        errors.push(refusal(code, &description));
    }
    for url in urls {
        errors.extend(http::check(&url, request.router).err());
    }
    errors
}

/// The arguments that name a mapping.
fn naming(port: u16) -> String {
    format!(
        "<NewRemoteHost></NewRemoteHost>\
         <NewExternalPort>{port}</NewExternalPort>\
         <NewProtocol>UDP</NewProtocol>"
    )
}

/// One of the top quarter, which is kept for passing uses.
fn random_port() -> Result<u16, MappingError> {
    Ok(u16::from_be_bytes(random_bytes()?) | 0xC000)
}

fn refusal(code: u16, description: &str) -> MappingError {
    match code {
        NOT_AUTHORIZED => MappingError::refused(Upnp, "its settings don't allow it"),
        code => MappingError::refused(Upnp, format!("error {code}, {description}")),
    }
}
