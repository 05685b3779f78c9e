//! One guest's connection: its authentication, and then its messages each way.

use std::collections::VecDeque;
use std::time::Duration;

use backswing_shared::internal::quic::{
    Connection, IDLE_TIMEOUT, PROOF_BYTES, check_proof, goodbye_in,
};
use backswing_shared::internal::wire::Malformed;
use backswing_shared::{Goodbye, Identity};
use quinn_proto::{ConnectionError, ConnectionHandle, TransportErrorCode};

use super::inbox::{Inbound, Inbox};

pub(super) struct Link {
    pub connection: Connection,
    /// Whether it is in the listener's queue.
    pub is_queued: bool,
    handle: ConnectionHandle,
    stage: Stage,
    /// Why to close, once the guest has all that was sent on the stream.
    parting: Option<Goodbye>,
}

/// Until it is admitted, the host hears nothing from it, and tells it nothing.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    ShakingHands {
        since: Duration,
    },
    Proving {
        since: Duration,
    },
    Admitted,
    /// QUIC keeps it a little longer, to answer packets that are on their way.
    Ended,
}

impl Link {
    pub fn new(now: Duration, handle: ConnectionHandle, connection: Connection) -> Self {
        Self {
            connection,
            is_queued: false,
            handle,
            stage: Stage::ShakingHands { since: now },
            parting: None,
        }
    }

    pub fn is_unproved(&self) -> bool {
        matches!(
            self.stage,
            Stage::ShakingHands { .. } | Stage::Proving { .. }
        )
    }

    pub fn has_ended(&self) -> bool {
        self.stage == Stage::Ended
    }

    /// Takes a turn to send, unless it is already waiting for one.
    pub fn join_queue(&mut self, queue: &mut VecDeque<ConnectionHandle>) {
        if !self.is_queued {
            self.is_queued = true;
            queue.push_back(self.handle);
        }
    }

    /// Moves all that has happened on the connection to `inbox`.
    pub fn read(&mut self, now: Duration, identity: &Identity, inbox: &mut Inbox) {
        if let Some(reason) = self.parting
            && self.connection.is_delivered()
        {
            self.close(now, reason);
        }
        if matches!(self.stage, Stage::ShakingHands { .. }) {
            if self.connection.has_shaken_hands() {
                self.stage = Stage::Proving { since: now };
            } else if self.connection.loss().is_some_and(is_withdrawal) {
                self.stage = Stage::Ended;
            }
        }
        if let Stage::ShakingHands { since } | Stage::Proving { since } = self.stage {
            match self.authenticate(identity, now.saturating_sub(since)) {
                Ok(false) => {}
                Ok(true) => {
                    self.stage = Stage::Admitted;
                    inbox.push(Inbound::Opened(self.handle));
                }
                Err((reason, cause)) => {
                    let address = self.connection.remote_address();
                    inbox.push(Inbound::TurnedAway(format!("{address} {cause}")));
                    self.close(now, reason);
                }
            }
        }
        if self.stage == Stage::Admitted {
            let read = self.read_messages(now, inbox);
            if let Some(loss) = self.connection.loss() {
                self.stage = Stage::Ended;
                inbox.push(Inbound::Closed(self.handle, Ok(goodbye_in(loss))));
            } else if let Err(fault) = read {
                self.throw_out(now, fault, inbox);
            }
        }
    }

    /// Hands QUIC this tick's messages.
    pub fn write(&mut self, now: Duration, inbox: &mut Inbox) {
        if self.stage == Stage::Admitted
            && let Err(fault) = self.connection.flush(now)
        {
            self.throw_out(now, fault, inbox);
        }
    }

    /// Closes as soon as the guest has every reliable message.
    pub fn part(&mut self, now: Duration, reason: Goodbye) {
        self.parting = Some(reason);
        self.connection.finish();
        if self.is_unproved() {
            self.close(now, reason);
        }
    }

    pub fn close(&mut self, now: Duration, reason: Goodbye) {
        self.stage = Stage::Ended;
        self.connection.close(now, reason);
    }

    /// Whether the guest has proved the secret yet. If it never will, what to tell it and the log.
    fn authenticate(
        &mut self,
        identity: &Identity,
        waited: Duration,
    ) -> Result<bool, (Goodbye, &'static str)> {
        let is_lost = self.connection.loss().is_some();
        if is_lost && !self.connection.has_shaken_hands() {
            return Err((
                Goodbye::Left,
                "didn't finish the handshake; its invite may be for another host",
            ));
        }
        let proof = match self.connection.poll_preface::<PROOF_BYTES>() {
            Ok(Some(proof)) => proof,
            read if is_lost || read.is_err() => {
                return Err((Goodbye::Left, "left before proving the secret"));
            }
            _ if waited > IDLE_TIMEOUT => {
                return Err((Goodbye::TooSlow, "didn't prove the secret in time"));
            }
            _ => return Ok(false),
        };
        match check_proof(self.connection.session(), identity, &proof) {
            Ok(()) => Ok(true),
            Err(reason @ Goodbye::WrongSecret) => Err((reason, "has the wrong secret")),
            Err(reason) => Err((reason, "runs another version")),
        }
    }

    fn read_messages(&mut self, now: Duration, inbox: &mut Inbox) -> Result<(), Malformed> {
        let is_last_chance = self.connection.loss().is_some();
        while (is_last_chance || inbox.has_room())
            && let Some((channel, bytes)) = self.connection.poll_message()?
        {
            inbox.push(Inbound::Message(self.handle, now, channel, bytes));
        }
        Ok(())
    }

    fn throw_out(&mut self, now: Duration, fault: Malformed, inbox: &mut Inbox) {
        inbox.push(Inbound::Closed(self.handle, Err(fault)));
        self.close(now, Goodbye::Misbehaved);
    }
}

/// A guest may start several handshakes, and withdraws the rest when one succeeds.
fn is_withdrawal(loss: &ConnectionError) -> bool {
    match loss {
        ConnectionError::ConnectionClosed(close) => {
            close.error_code == TransportErrorCode::APPLICATION_ERROR
        }
        ConnectionError::ApplicationClosed(_) => true,
        _ => false,
    }
}
