//! Finding where the router describes itself, by SSDP.

use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};

use crate::io::port_mapping::exchange::ask;
use crate::io::port_mapping::lease::Request;
use crate::{MappingError, MappingProtocol::Upnp};

const EVERYONE: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(239, 255, 255, 250), 1900);

/// Any device of the network may answer a search, and only the router is listened to.
pub(super) fn description_url(request: &Request) -> Result<String, MappingError> {
    let socket = UdpSocket::bind((*request.local.ip(), 0))?;
    let router = SocketAddrV4::new(request.router, EVERYONE.port());
    // A device of version 2 answers this too.
    let search = format!(
        "M-SEARCH * HTTP/1.1\r\n\
         HOST: {EVERYONE}\r\n\
         MAN: \"ssdp:discover\"\r\n\
         MX: 1\r\n\
         ST: urn:schemas-upnp-org:device:InternetGatewayDevice:1\r\n\r\n"
    );
    let send = || {
        // Older routers hear only what is sent to everyone, and some networks drop just that.
        if !request.router.is_loopback() {
            socket.send_to(search.as_bytes(), EVERYONE).ok();
        }
        socket.send_to(search.as_bytes(), router).map(drop)
    };
    ask(request, &socket, send, |answer| {
        location_in(&String::from_utf8_lossy(answer))
            .ok_or_else(|| MappingError::bad_answer(Upnp, "it names no description"))
    })
}

pub(super) fn location_in(answer: &str) -> Option<String> {
    let mut headers = answer.lines().filter_map(|line| line.split_once(':'));
    let (_, location) = headers.find(|(name, _)| name.trim().eq_ignore_ascii_case("location"))?;
    Some(location.trim().to_owned())
}
