//! The NAT Port Mapping Protocol (RFC 6886, section 3).

use std::net::{Ipv4Addr, SocketAddrV4};
use std::time::Duration;

use bytes::{Buf, BufMut};

use super::exchange::ask_router;
use super::lease::{Grant, Request, check_public};
use super::{MappingError, MappingProtocol::NatPmp};

const VERSION: u8 = 0;
const GET_ADDRESS: u8 = 0;
const MAP_UDP: u8 = 1;
const ANSWER: u8 = 0x80;

const SUCCESS: u8 = 0;
const UNSUPPORTED_VERSION: u8 = 1;
const NETWORK_FAILURE: u8 = 3;

pub(super) fn map(request: &Request) -> Result<Grant, MappingError> {
    let ip = ask_router(request, &[VERSION, GET_ADDRESS], |answer| {
        decode_address(request, answer)
    })?;
    check_public(ip)?;
    let (port, seconds) = ask_for_port(request, request.public_port, request.seconds)?;
    Ok(Grant {
        public: SocketAddrV4::new(ip, port),
        lifetime: Duration::from_secs(seconds.into()),
    })
}

pub(super) fn unmap(request: &Request) -> Result<(), MappingError> {
    ask_for_port(request, 0, 0).map(drop)
}

fn ask_for_port(request: &Request, port: u16, seconds: u32) -> Result<(u16, u32), MappingError> {
    let mut question = vec![VERSION, MAP_UDP, 0, 0];
    question.put_u16(request.local.port());
    question.put_u16(port);
    question.put_u32(seconds);
    ask_router(request, &question, |answer| decode_port(request, answer))
}

pub(super) fn decode_address(request: &Request, answer: &[u8]) -> Result<Ipv4Addr, MappingError> {
    body_of::<4>(request, answer, GET_ADDRESS).map(Ipv4Addr::from)
}

/// Gives the public port that is lent, and for how many seconds.
pub(super) fn decode_port(request: &Request, answer: &[u8]) -> Result<(u16, u32), MappingError> {
    let mut body = &body_of::<8>(request, answer, MAP_UDP)?[..];
    if body.get_u16() != request.local.port() {
        return Err(MappingError::bad_answer(NatPmp, "it is for another port"));
    }
    Ok((body.get_u16(), body.get_u32()))
}

/// What follows the result code and the router's uptime, in an answer that agrees.
fn body_of<const N: usize>(
    request: &Request,
    answer: &[u8],
    opcode: u8,
) -> Result<[u8; N], MappingError> {
    let bad = || MappingError::bad_answer(NatPmp, "it is no answer to the request");
    let result = match *answer {
        [0..=2, _, 0, UNSUPPORTED_VERSION, ..] => return Err(request.no_answer()),
        [VERSION, answered, 0, result, ..] if answered == ANSWER | opcode => result,
        _ => return Err(bad()),
    };
    let cause = match result {
        SUCCESS => {
            let body = answer.get(8..).and_then(<[u8]>::first_chunk);
            return body.copied().ok_or_else(bad);
        }
        NETWORK_FAILURE => return Err(MappingError::NoPublicAddress { address: None }),
        2 => "its settings don't allow it".to_owned(),
        4 => "it has no port to spare".to_owned(),
        code => format!("result code {code}"),
    };
    Err(MappingError::refused(NatPmp, cause))
}
