//! One question to the router over UDP, repeated until it is answered.

use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddrV4, UdpSocket};
use std::time::{Duration, Instant};

use super::MappingError;
use super::lease::Request;

/// PCP and NAT-PMP share it.
const MAPPING_PORT: u16 = 5351;

/// How long to wait after each try. The RFCs go on for minutes, but a player is waiting, and a
/// router on the same network answers at once or never.
const WAITS: [Duration; 3] = [
    Duration::from_millis(250),
    Duration::from_millis(500),
    Duration::from_millis(1000),
];

/// More than any answer.
const MAX_ANSWER_BYTES: usize = 2048;

/// Asks by PCP or NAT-PMP.
pub(super) fn ask_router<T>(
    request: &Request,
    question: &[u8],
    read: impl FnMut(&[u8]) -> Result<T, MappingError>,
) -> Result<T, MappingError> {
    let socket = UdpSocket::bind((*request.local.ip(), 0))?;
    // Then we hear at once if nothing listens there.
    socket.connect(SocketAddrV4::new(request.router, MAPPING_PORT))?;
    let send = || socket.send(question).map(drop);
    ask(request, &socket, send, read)
}

/// Gives the first answer from the router that `read` can make sense of. One that it can't may be a
/// stray, so it is reported only if no better one comes.
pub(super) fn ask<T>(
    request: &Request,
    socket: &UdpSocket,
    send: impl Fn() -> std::io::Result<()>,
    mut read: impl FnMut(&[u8]) -> Result<T, MappingError>,
) -> Result<T, MappingError> {
    let mut failure = request.no_answer();
    let mut buffer = [0; MAX_ANSWER_BYTES];
    for wait in WAITS {
        let deadline = Instant::now() + wait;
        match send() {
            Err(error) if is_closed_port(error.kind()) => return Err(failure),
            sent => sent?,
        }
        while let Some(left) = time_until(deadline) {
            socket.set_read_timeout(Some(left))?;
            match socket.recv_from(&mut buffer) {
                Ok((length, from)) if from.ip() == IpAddr::V4(request.router) => {
                    match read(&buffer[..length]) {
                        Err(error @ MappingError::BadAnswer { .. }) => failure = error,
                        answer => return answer,
                    }
                }
                Err(error) if is_closed_port(error.kind()) && socket.peer_addr().is_ok() => {
                    return Err(failure);
                }
                // Another device has answered a search, or the time is up.
                Ok(_) | Err(_) => {}
            }
        }
    }
    Err(failure)
}

fn time_until(deadline: Instant) -> Option<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    (!left.is_zero()).then_some(left)
}

/// Windows calls it a reset.
fn is_closed_port(kind: ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset
    )
}
