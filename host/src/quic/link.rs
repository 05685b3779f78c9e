//! One guest's connection: its authentication, and then its messages each way.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use backswing_shared::internal::quic::{
    Connection, IDLE_TIMEOUT, PROOF_BYTES, WebIdentity, check_proof, goodbye_in,
};
use backswing_shared::internal::wire::framing::STREAM_ENDED;
use backswing_shared::internal::wire::web::Control;
use backswing_shared::internal::wire::{Malformed, goodbye_of};
use backswing_shared::{Channel, Goodbye, Identity};
use quinn_proto::{ConnectionError, ConnectionHandle, TransportErrorCode};

use super::browser::Browser;
use super::inbox::{Inbound, Inbox};

/// What a newcomer must prove that it knows.
pub(super) struct Keys {
    pub native: Identity,
    /// If browsers are admitted.
    pub web: Option<Arc<WebIdentity>>,
}

pub(super) struct Link {
    pub connection: Connection,
    /// Whether it is in the listener's queue.
    pub is_queued: bool,
    handle: ConnectionHandle,
    stage: Stage,
    /// Why to close, once the guest has all that was sent on the stream.
    parting: Option<Goodbye>,
    browser: Option<Box<Browser>>,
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
            browser: None,
        }
    }

    pub fn is_unproved(&self) -> bool {
        matches!(
            self.stage,
            Stage::ShakingHands { .. } | Stage::Proving { .. }
        )
    }

    /// Whether it has ended, and is kept open for a browser to read why.
    pub fn is_lingering(&self) -> bool {
        self.browser.as_ref().is_some_and(|it| it.is_lingering())
    }

    #[cfg(feature = "turn")]
    pub fn is_admitted(&self) -> bool {
        self.stage == Stage::Admitted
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
    pub fn read(&mut self, now: Duration, keys: &Keys, inbox: &mut Inbox) {
        if let Some(reason) = self.parting
            && self.connection.is_delivered()
        {
            self.close(now, reason);
        }
        if matches!(self.stage, Stage::ShakingHands { .. }) {
            if self.connection.has_shaken_hands() {
                self.stage = Stage::Proving { since: now };
                let web = keys.web.clone().filter(|_| self.connection.is_browser());
                self.browser = web.map(|web| Box::new(Browser::new(web)));
            } else if self.connection.loss().is_some_and(is_withdrawal) {
                self.stage = Stage::Ended;
            }
        }
        if let Stage::ShakingHands { since } | Stage::Proving { since } = self.stage {
            match self.authenticate(&keys.native, now.saturating_sub(since)) {
                Ok(false) => {}
                Ok(true) => {
                    self.stage = Stage::Admitted;
                    inbox.push(Inbound::Opened(self.handle));
                }
                Err((reason, _)) if self.browser.as_ref().is_some_and(|it| !it.is_challenged()) => {
                    self.close(now, reason);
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
            match (read, self.connection.loss()) {
                (Ok(Some(reason)), _) => self.end(now, Some(reason), inbox),
                // A browser closes with HTTP/3's codes, which are not ours.
                (_, Some(_)) if self.browser.is_some() => self.end(now, None, inbox),
                (_, Some(loss)) => {
                    self.stage = Stage::Ended;
                    inbox.push(Inbound::Closed(self.handle, Ok(goodbye_in(loss))));
                }
                (Err(fault), None) => self.throw_out(now, fault, inbox),
                (Ok(None), None) => {}
            }
        }
    }

    /// Hands QUIC this tick's messages.
    pub fn write(&mut self, now: Duration, inbox: &mut Inbox) {
        if let Some(browser) = &mut self.browser {
            match self.stage {
                Stage::Admitted => browser.report(now, &mut self.connection),
                _ => browser.linger(now, &mut self.connection),
            }
        }
        if self.stage == Stage::Admitted
            && let Err(fault) = self.connection.flush()
        {
            self.throw_out(now, fault, inbox);
        }
    }

    /// Closes as soon as the guest has every reliable message.
    pub fn part(&mut self, now: Duration, reason: Goodbye) {
        self.parting = Some(reason);
        if let Some(browser) = &mut self.browser {
            browser.say_goodbye(&mut self.connection, reason);
        }
        self.connection.finish();
        if self.is_unproved() {
            self.close(now, reason);
        }
    }

    pub fn close(&mut self, now: Duration, reason: Goodbye) {
        match &mut self.browser {
            Some(_) if self.stage == Stage::Ended => {}
            Some(browser) => browser.close(now, &mut self.connection, reason),
            None => self.connection.close(now, reason),
        }
        self.stage = Stage::Ended;
    }

    /// Closes with one packet, even if that keeps a browser from hearing why.
    pub fn abort(&mut self, now: Duration, reason: Goodbye) {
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
        let checked = match &mut self.browser {
            Some(browser) => browser.poll_proof(&mut self.connection),
            None => self.poll_proof(identity),
        };
        let checked = match checked {
            Ok(Some(checked)) => checked,
            read if is_lost || read.is_err() => {
                return Err((Goodbye::Left, "left before proving the secret"));
            }
            _ if waited > IDLE_TIMEOUT => {
                return Err((Goodbye::TooSlow, "didn't prove the secret in time"));
            }
            _ => return Ok(false),
        };
        match checked {
            Ok(()) => Ok(true),
            Err(reason @ Goodbye::WrongSecret) => Err((reason, "has the wrong secret")),
            Err(reason) => Err((reason, "runs another version")),
        }
    }

    /// Whether a native guest's proof is right, once it has come.
    fn poll_proof(
        &mut self,
        identity: &Identity,
    ) -> Result<Option<Result<(), Goodbye>>, Malformed> {
        let proof = self.connection.poll_preface::<PROOF_BYTES>()?;
        Ok(proof.map(|proof| check_proof(self.connection.session(), identity, &proof)))
    }

    /// It stops at a browser's goodbye, and gives that.
    fn read_messages(
        &mut self,
        now: Duration,
        inbox: &mut Inbox,
    ) -> Result<Option<Goodbye>, Malformed> {
        let is_last_chance = self.connection.loss().is_some();
        while (is_last_chance || inbox.has_room())
            && let Some((channel, bytes)) = self.connection.poll_message()?
        {
            if self.browser.is_some()
                && channel == Channel::Reliable
                && let Some(Control::Goodbye(code)) = Control::decode(&bytes)?
            {
                return Ok(Some(goodbye_of(code.into())));
            }
            inbox.push(Inbound::Message(self.handle, now, channel, bytes));
        }
        Ok(None)
    }

    /// A browser has gone, with its reason if it gave one.
    fn end(&mut self, now: Duration, reason: Option<Goodbye>, inbox: &mut Inbox) {
        inbox.push(Inbound::Closed(self.handle, Ok(reason)));
        self.abort(now, Goodbye::Left);
    }

    fn throw_out(&mut self, now: Duration, fault: Malformed, inbox: &mut Inbox) {
        // That is how a browser ends a session, as when its tab is closed.
        if fault == STREAM_ENDED && self.browser.is_some() {
            return self.end(now, None, inbox);
        }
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
