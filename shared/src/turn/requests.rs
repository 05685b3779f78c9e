//! Requests to a TURN server: signing them, sending them again, and matching their answers.

use std::net::SocketAddr;
use std::time::Duration;

use super::stun::{self, Builder, Class, Key, Message, TransactionId};
use super::{PacketQueue, TurnCredentials, TurnError, derive};

/// The wait for an answer starts at the first of these, and doubles up to the second.
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const GIVE_UP_AFTER: Duration = Duration::from_secs(5);

/// A server challenges a request for credentials, and again if its nonce has gone stale. One that
/// goes on doing so doesn't like them.
const MAX_CHALLENGES: u8 = 3;

/// The longest realm or nonce that RFC 8489 allows.
const MAX_CHALLENGE_BYTES: usize = 763;
const MAX_REASON_CHARS: usize = 80;

const UDP: u8 = 17;

/// RFC 8656's default, in seconds. coturn applies its operator's limit only to a lifetime
/// that is asked for.
const LIFETIME: [u8; 4] = 600u32.to_be_bytes();

const UNAUTHORIZED: u16 = 401;
const STALE_NONCE: u16 = 438;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Request {
    Allocate,
    Refresh,
    Release,
    /// Lets in what comes from this address's IP, whatever the port.
    Permit(SocketAddr),
    Bind(u16, SocketAddr),
}

pub(super) struct Requests {
    server: SocketAddr,
    credentials: TurnCredentials,
    challenge: Option<Challenge>,
    pending: Vec<Pending>,
    seed: [u8; 32],
    made: u64,
    /// When the server last sent what could not be used.
    garbled_at: Option<Duration>,
    pub outgoing: PacketQueue,
}

struct Challenge {
    realm: Vec<u8>,
    nonce: Vec<u8>,
    key: Key,
}

struct Pending {
    request: Request,
    id: TransactionId,
    bytes: Vec<u8>,
    is_signed: bool,
    challenges: u8,
    started: Duration,
    wait: Duration,
    resend_at: Duration,
}

impl Requests {
    pub fn new(server: SocketAddr, credentials: TurnCredentials, seed: [u8; 32]) -> Self {
        Self {
            server,
            credentials,
            challenge: None,
            pending: Vec::new(),
            seed,
            made: 0,
            garbled_at: None,
            outgoing: PacketQueue::default(),
        }
    }

    pub fn set_credentials(&mut self, credentials: TurnCredentials) {
        self.credentials = credentials;
        self.challenge = None;
    }

    pub fn count(&self) -> usize {
        self.pending.len()
    }

    /// Starts a request, unless the same one is still waiting for its answer.
    pub fn send(&mut self, now: Duration, request: Request) {
        if self.pending.iter().all(|other| other.request != request) {
            self.start(now, request, 0);
        }
    }

    pub fn forget_all(&mut self) {
        self.pending.clear();
    }

    pub fn note_garbage(&mut self, now: Duration) {
        self.garbled_at = Some(now);
    }

    /// Takes an answer. If that settles a request, it gives the request,
    /// and why it failed if it did.
    pub fn handle_answer(
        &mut self,
        now: Duration,
        answer: &Message,
    ) -> Option<(Request, Result<(), TurnError>)> {
        // An answer to a copy comes after the request is settled.
        let index = self.pending.iter().position(|sent| sent.id == answer.id)?;
        let is_authentic = match &self.challenge {
            Some(challenge) if self.pending[index].is_signed => answer.is_signed_by(&challenge.key),
            _ => true,
        };
        // Errors are often unsigned. Whoever forges one must have seen the transaction's id.
        let error = match (answer.class, answer.error()) {
            (Class::Success, _) if is_authentic => None,
            (Class::Error, Some(error)) => Some(error),
            _ => {
                self.note_garbage(now);
                return None;
            }
        };
        let Pending {
            request,
            challenges,
            ..
        } = self.pending.swap_remove(index);
        let outcome = match error {
            None => Ok(()),
            Some((UNAUTHORIZED | STALE_NONCE, _)) => {
                if challenges < MAX_CHALLENGES && self.take_challenge(answer) {
                    self.start(now, request, challenges + 1);
                    return None;
                }
                Err(TurnError::CredentialsRefused(self.server))
            }
            Some((code, reason)) => Err(TurnError::Refused {
                server: self.server,
                code,
                reason: String::from_utf8_lossy(reason)
                    .trim_end_matches('\0')
                    .chars()
                    .take(MAX_REASON_CHARS)
                    .collect(),
            }),
        };
        Some((request, outcome))
    }

    pub fn poll_timeout(&self) -> Option<Duration> {
        self.pending.iter().map(|sent| sent.resend_at).min()
    }

    /// Sends again what is due, and gives one request that has waited too long, if any has.
    pub fn handle_timeout(&mut self, now: Duration) -> Option<(Request, TurnError)> {
        let is_hopeless = |sent: &mut Pending| now >= sent.started + GIVE_UP_AFTER;
        if let Some(sent) = self.pending.extract_if(.., is_hopeless).next() {
            let error = if self.garbled_at >= Some(sent.started) {
                TurnError::Garbled(self.server)
            } else {
                TurnError::Unreachable(self.server)
            };
            return Some((sent.request, error));
        }
        for sent in self.pending.iter_mut().filter(|sent| now >= sent.resend_at) {
            sent.wait = (sent.wait * 2).min(LONGEST_WAIT);
            sent.resend_at = (now + sent.wait).min(sent.started + GIVE_UP_AFTER);
            self.outgoing.push(self.server, None, sent.bytes.clone());
        }
        None
    }

    fn take_challenge(&mut self, answer: &Message) -> bool {
        let part = |kind| {
            let value = answer.get(kind);
            value.filter(|value| value.len() <= MAX_CHALLENGE_BYTES)
        };
        let (Some(realm), Some(nonce)) = (part(stun::REALM), part(stun::NONCE)) else {
            return false;
        };
        let TurnCredentials { username, password } = &self.credentials;
        self.challenge = Some(Challenge {
            realm: realm.to_vec(),
            nonce: nonce.to_vec(),
            key: Key::new(username, realm, password),
        });
        true
    }

    fn start(&mut self, now: Duration, request: Request, challenges: u8) {
        self.made += 1;
        let id = derive(&self.seed, &self.made.to_be_bytes());
        let message = self.write(request, id);
        let bytes = match &self.challenge {
            None => message.finish(),
            Some(challenge) => message
                .with(stun::USERNAME, self.credentials.username.as_bytes())
                .with(stun::REALM, &challenge.realm)
                .with(stun::NONCE, &challenge.nonce)
                .sign(&challenge.key),
        };
        self.outgoing.push(self.server, None, bytes.clone());
        self.pending.push(Pending {
            request,
            id,
            bytes,
            is_signed: self.challenge.is_some(),
            challenges,
            started: now,
            wait: FIRST_WAIT,
            resend_at: now + FIRST_WAIT,
        });
    }

    fn write(&self, request: Request, id: TransactionId) -> Builder {
        let start = |method| Builder::new(method, Class::Request, id);
        match request {
            Request::Allocate => {
                let message = start(stun::ALLOCATE)
                    .with(stun::REQUESTED_TRANSPORT, &[UDP, 0, 0, 0])
                    .with(stun::LIFETIME, &LIFETIME);
                if self.server.is_ipv6() {
                    message.with(stun::REQUESTED_ADDRESS_FAMILY, &[stun::IPV6, 0, 0, 0])
                } else {
                    message
                }
            }
            Request::Refresh => start(stun::REFRESH).with(stun::LIFETIME, &LIFETIME),
            Request::Release => start(stun::REFRESH).with(stun::LIFETIME, &[0; 4]),
            Request::Permit(peer) => {
                start(stun::CREATE_PERMISSION).with_address(stun::XOR_PEER_ADDRESS, peer)
            }
            Request::Bind(channel, peer) => {
                let [high, low] = channel.to_be_bytes();
                start(stun::CHANNEL_BIND)
                    .with(stun::CHANNEL_NUMBER, &[high, low, 0, 0])
                    .with_address(stun::XOR_PEER_ADDRESS, peer)
            }
        }
    }
}
