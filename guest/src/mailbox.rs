//! What passes between a frame loop and its guest: inputs one way, and events the other.

use std::collections::VecDeque;

use backswing_shared::Game;
use backswing_shared::internal::wire::{MAX_NEWS_AT_ONCE, pack};

use crate::GuestEvent;
use crate::guest::Picture;
use crate::outbox::push_bounded;

/// How many taps may wait for a step: a quarter of a second's worth.
const MAX_TAPS: usize = 15;
/// How many events wait to be polled: two for each target of the largest cleave, and as many again.
const MAX_EVENTS: usize = 4 * backswing_shared::MAX_ENTITIES;
/// How many of the game's messages wait besides: all that a host sends at once.
const MAX_MESSAGES: usize = MAX_NEWS_AT_ONCE as usize;

/// The picture that was on the screen when an input was given, if the game was drawing.
type SeenIn<G> = Option<Picture<<G as Game>::Look>>;

/// Inputs that wait for a step, and events that wait to be polled.
pub struct Mailbox<G: Game> {
    held: G::Input,
    /// Until a step has taken the latest change to what is held.
    held_in: SeenIn<G>,
    taps: VecDeque<(G::Input, SeenIn<G>)>,
    messages: VecDeque<G::Message>,
    events: VecDeque<GuestEvent<G::Message>>,
}

impl<G: Game> Mailbox<G> {
    /// With `held` as the input until another is given.
    pub fn new(held: G::Input) -> Self {
        Self {
            held,
            held_in: None,
            taps: VecDeque::new(),
            messages: VecDeque::new(),
            events: VecDeque::new(),
        }
    }

    /// Sets the input of every step from now on.
    pub fn hold(&mut self, input: G::Input, seen_in: SeenIn<G>) {
        // An input needn't be `PartialEq`, but its bytes are.
        if pack(&input) != pack(&self.held) {
            self.held_in = seen_in;
        }
        self.held = input;
    }

    /// Sets the input of one step.
    pub fn tap(&mut self, input: G::Input, seen_in: SeenIn<G>) {
        push_bounded(&mut self.taps, (input, seen_in), MAX_TAPS);
    }

    /// Keeps an event to be polled.
    pub fn push_event(&mut self, event: GuestEvent<G::Message>) {
        match event {
            GuestEvent::Message(message) => push_bounded(&mut self.messages, message, MAX_MESSAGES),
            event => push_bounded(&mut self.events, event, MAX_EVENTS),
        }
    }

    /// Messages come first.
    pub fn poll_event(&mut self) -> Option<GuestEvent<G::Message>> {
        match self.messages.pop_front() {
            Some(message) => Some(GuestEvent::Message(message)),
            None => self.events.pop_front(),
        }
    }

    /// The input for the step that is due.
    pub fn next_input(&mut self) -> (G::Input, SeenIn<G>) {
        self.taps
            .pop_front()
            .unwrap_or_else(|| (self.held.clone(), self.held_in.take()))
    }
}
