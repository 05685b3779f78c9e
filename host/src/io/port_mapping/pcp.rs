//! The Port Control Protocol's MAP request (RFC 6887, sections 7 and 11).

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddrV4};
use std::time::Duration;

use bytes::{Buf, BufMut};

use super::exchange::ask_router;
use super::lease::{Grant, Request, check_public};
use super::{MappingError, MappingProtocol::Pcp};

const VERSION: u8 = 2;
const MAP: u8 = 1;
const ANSWER: u8 = 0x80;
const UDP: u8 = 17;
/// Of a request and of its answer, without options.
const MESSAGE_BYTES: usize = 60;

const SUCCESS: u8 = 0;
const UNSUPPORTED_VERSION: u8 = 1;
const NETWORK_FAILURE: u8 = 7;

pub(super) fn map(request: &Request) -> Result<Grant, MappingError> {
    let question = encode(request, request.seconds, request.public_port);
    let grant = ask_router(request, &question, |answer| decode(request, answer))?;
    // Only the answer tells the router's address, and by then the port is open.
    if let Err(error) = check_public(*grant.public.ip()) {
        unmap(request).ok();
        return Err(error);
    }
    Ok(grant)
}

pub(super) fn unmap(request: &Request) -> Result<(), MappingError> {
    let question = encode(request, 0, 0);
    ask_router(request, &question, |answer| decode(request, answer)).map(drop)
}

fn encode(request: &Request, seconds: u32, public_port: u16) -> Vec<u8> {
    let mut bytes = vec![VERSION, MAP, 0, 0];
    bytes.put_u32(seconds);
    bytes.put_slice(&request.local.ip().to_ipv6_mapped().octets());
    bytes.put_slice(&request.nonce);
    bytes.put_slice(&[UDP, 0, 0, 0]);
    bytes.put_u16(request.local.port());
    bytes.put_u16(public_port);
    bytes.put_slice(&Ipv4Addr::UNSPECIFIED.to_ipv6_mapped().octets());
    bytes
}

pub(super) fn decode(request: &Request, mut answer: &[u8]) -> Result<Grant, MappingError> {
    let bad = |cause| MappingError::bad_answer(Pcp, cause);
    match *answer {
        // This is also how a router that speaks only NAT-PMP says so.
        [0..=VERSION, _, _, UNSUPPORTED_VERSION, ..] => return Err(request.no_answer()),
        [VERSION, opcode, ..] if opcode == ANSWER | MAP && answer.len() >= MESSAGE_BYTES => {}
        _ => return Err(bad("it is no answer to a request for a port")),
    }
    answer.advance(3);
    let result = answer.get_u8();
    let seconds = answer.get_u32();
    // The router's uptime, and reserved bytes.
    answer.advance(16);
    let nonce = answer.copy_to_bytes(request.nonce.len());
    let protocol = answer.get_u8();
    answer.advance(3);
    let local_port = answer.get_u16();
    let public_port = answer.get_u16();
    let public_ip = Ipv6Addr::from(answer.get_u128());

    if nonce != request.nonce[..] || protocol != UDP || local_port != request.local.port() {
        return Err(bad("it answers another request"));
    }
    match result {
        SUCCESS => {}
        NETWORK_FAILURE => return Err(MappingError::NoPublicAddress { address: None }),
        code => return Err(MappingError::refused(Pcp, explain(code))),
    }
    let public_ip = match public_ip.to_ipv4_mapped() {
        Some(ip) => ip,
        None if seconds == 0 => Ipv4Addr::UNSPECIFIED,
        None => return Err(bad("it has no IPv4 address")),
    };
    Ok(Grant {
        public: SocketAddrV4::new(public_ip, public_port),
        lifetime: Duration::from_secs(seconds.into()),
    })
}

fn explain(code: u8) -> String {
    match code {
        2 => "its settings don't allow it".to_owned(),
        // miniupnpd gives this one for both.
        8 => "it has no port to spare, or is behind a provider's shared address".to_owned(),
        10 | 11 => "it has no port to spare".to_owned(),
        12 => "there is another router between it and this machine".to_owned(),
        code => format!("result code {code}"),
    }
}
