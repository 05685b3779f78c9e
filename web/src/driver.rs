//! A guest's turn, for a page, which has one thread and may never wait.

use std::time::Duration;

use backswing_guest::internal::{Mailbox, Session, summary};
use backswing_guest::{ConnectionError, Guest, GuestEvent, Pilot, Summary, Traffic};
use backswing_shared::{Game, Goodbye};

use crate::WebError;
use crate::carrier::{AnyCarrier, Carrier};
use crate::log::MemoryLog;

/// Joins, steps, reconnects and leaves, with no clock. Call [`run`](Self::run) whenever something
/// has arrived, and at the time that it gives.
pub struct Driver<G: Game> {
    /// To draw from.
    pub guest: Guest<G>,
    /// In place of what is held and tapped.
    pub pilot: Option<Box<dyn Pilot<G>>>,
    /// If one is kept.
    pub log: Option<MemoryLog>,
    /// How the stay ended, until that is taken.
    pub ending: Option<Result<Goodbye, WebError>>,
    session: Session<AnyCarrier>,
    mailbox: Mailbox<G>,
    has_ended: bool,
}

impl<G: Game> Driver<G> {
    /// Starts to join.
    pub fn new(now: Duration, guest: Guest<G>, carrier: Box<dyn Carrier>) -> Self
    where
        G::Input: Default,
    {
        Self {
            guest,
            pilot: None,
            log: None,
            ending: None,
            session: Session::new(now, AnyCarrier(carrier)),
            mailbox: Mailbox::new(G::Input::default()),
            has_ended: false,
        }
    }

    /// Does all that is due, and says when to call again.
    pub fn run(&mut self, now: Duration) -> Option<Duration> {
        if self.has_ended {
            return None;
        }
        self.carrier().run(now);
        self.session.receive(now, &mut self.guest);
        self.deliver_events();
        while let Some(frame) = self.guest.poll_step(now) {
            let input = match &mut self.pilot {
                Some(pilot) => pilot.steer(&frame),
                None => {
                    let (input, seen_in) = self.mailbox.next_input();
                    if let Some(picture) = seen_in {
                        self.guest.offer_instead(picture);
                    }
                    input
                }
            };
            self.guest.step(now, input);
        }
        self.session.send(now, &mut self.guest);
        self.carrier().run(now);
        self.deliver_events();

        if let Some(ending) = self.session.poll_ending(now) {
            self.has_ended = true;
            self.ending = Some(ending.map_err(|error| self.explain(error)));
            return None;
        }
        let times = [
            self.session.poll_timeout(&self.guest),
            self.carrier().poll_timeout(),
        ];
        times.into_iter().flatten().min()
    }

    /// Sets the input of every step from now on.
    pub fn hold(&mut self, now: Duration, input: G::Input) {
        self.mailbox.hold(input, self.guest.on_screen(now));
    }

    /// Sets the input of one step.
    pub fn tap(&mut self, now: Duration, input: G::Input) {
        // With no step coming, it would go off long after the key was pressed.
        if self.guest.next_step().is_some() {
            self.mailbox.tap(input, self.guest.on_screen(now));
        }
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<GuestEvent<G::Message>> {
        self.mailbox.poll_event()
    }

    /// Starts to leave.
    pub fn leave(&mut self, now: Duration) {
        self.session.leave(now, &mut self.guest);
    }

    /// Whether the guest has ever had a snapshot.
    pub fn has_joined(&self) -> bool {
        self.session.has_joined()
    }

    /// Whether there is nothing more to do.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// How the connection stands.
    pub fn traffic(&self) -> Traffic {
        self.session.traffic()
    }

    /// The run so far, on the simulated link named `link`.
    pub fn summary(&self, link: String) -> Summary {
        summary(&self.guest, self.traffic(), link)
    }

    fn carrier(&mut self) -> &mut dyn Carrier {
        &mut *self.session.transport_mut().0
    }

    fn deliver_events(&mut self) {
        while let Some(event) = self.guest.poll_event() {
            if let Some(log) = &mut self.log {
                log.record(&event);
            }
            if let Some(pilot) = &mut self.pilot {
                pilot.notice(event.clone());
            }
            self.mailbox.push_event(event);
        }
    }

    fn explain(&mut self, error: ConnectionError) -> WebError {
        let was_cut_off = self.has_joined() && matches!(error, ConnectionError::Lost(_));
        match self.carrier().take_diagnosis() {
            Some(diagnosis) if !was_cut_off => diagnosis,
            _ => error.into(),
        }
    }
}

impl<G: Game> Drop for Driver<G> {
    /// Gives the slot back, without waiting for the last verdicts.
    fn drop(&mut self) {
        if !self.has_ended {
            self.carrier().close(Duration::ZERO, Goodbye::Left);
        }
    }
}
