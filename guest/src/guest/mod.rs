//! The guest's core. It does no I/O and reads no clock.

mod messages;
mod play;
mod replica;
mod screen;

use std::sync::Arc;
use std::time::Duration;

use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::internal::rate_limit::TokenBucket;
use backswing_shared::internal::test_switches::Technique;
use backswing_shared::internal::wire::{MAX_MESSAGE_UP, ToHost, pack};
use backswing_shared::{Channel, Game, HostTime, Playout, Prediction, Span, Step, TooLarge};
use bytes::Bytes;

use self::play::Play;
use self::replica::Replica;
pub(crate) use self::screen::Picture;
use crate::outbox::Outbox;
use crate::pieces::Pieces;
use crate::step_clock::PAUSE;
use crate::{Figures, Frame, GuestEvent, GuestOptions, Readings};

/// After a pause, what arrives within this time had been waiting for us.
const BACKLOG_TIME: Span = Span::ms(50);

/// How many of the game's messages may wait for a client slot.
const MAX_UNSENT: usize = 256;

/// Several times what the busiest honest host sends, with room for all that a stall can hold.
const MESSAGES_PER_SECOND: i64 = 20_000;
const SNAPSHOTS_PER_SECOND: i64 = 250;
const BURST_SECONDS: i64 = 5;

/// One player's end of a match.
///
/// [`Client`](crate::Client) runs one over QUIC. To run one over anything else:
///
/// 1. Call [`handle_connect`](Self::handle_connect) for each new connection,
///    [`handle_message`](Self::handle_message) for each of its messages, as it arrives, and
///    [`handle_disconnect`](Self::handle_disconnect) at its end.
/// 2. At [`next_step`](Self::next_step), and for as long as [`poll_step`](Self::poll_step) gives
///    a frame, call [`step`](Self::step) with the player's input.
/// 3. Call [`frame`](Self::frame) whenever you draw, at any rate.
/// 4. Drain [`poll_transmit`](Self::poll_transmit) and [`poll_event`](Self::poll_event).
///
/// `now` is the time since any fixed moment. It needs no agreement with the host's clock.
///
/// # Example
///
/// A host and a guest with no network between them:
///
/// ```
/// use std::time::Duration;
///
/// use backswing_guest::{Guest, GuestOptions, ProtocolError};
/// use backswing_host::{Host, HostOptions, Transmit};
///
/// fn main() -> Result<(), ProtocolError> {
///     let mut host = Host::new(Tag::default(), HostOptions::default());
///     let mut guest = Guest::<Tag>::new(GuestOptions::default(), [7; 16]);
///     let peer = host.handle_connect(Duration::ZERO);
///     guest.handle_connect();
///
///     for now in (0..1000).map(Duration::from_millis) {
///         while guest.poll_step(now).is_some() {
///             guest.step(now, Keys { run: 1, tag: false });
///         }
///         while let Some((channel, bytes)) = guest.poll_transmit() {
///             host.handle_message(now, peer, channel, &bytes);
///         }
///         host.advance(now);
///         while let Some(Transmit::Message(_, channel, bytes)) = host.poll_transmit() {
///             guest.handle_message(now, channel, &bytes)?;
///         }
///     }
///     let (_, runner) = host.world().players().next().unwrap();
///     assert!(runner.to_px()[0] > 200.0);
///     Ok(())
/// }
#[doc = backswing_shared::example_game!()]
/// ```
#[doc(alias = "client")]
pub struct Guest<G: Game> {
    pub(crate) options: GuestOptions,
    token: [u8; 16],
    name: String,
    stage: Stage,
    /// Why it can't go on, if it didn't choose to leave.
    pub(crate) failure: Option<Failure>,
    /// The level to start in, and its number, until the welcome that follows it.
    first_level: Option<(u32, Arc<G::Level>)>,
    /// From the host's welcome until the first snapshot, which hands it to `play`.
    replica: Option<Replica<G>>,
    play: Option<Play<G>>,
    pieces: Pieces,
    /// The first step of this connection.
    first_step: Step,
    /// What earlier connections got to.
    earlier_view: Option<HostTime>,
    earlier_applied: u64,
    /// The game's messages, while there is no slot to send them from.
    unsent: Vec<Bytes>,
    last_call: Span,
    backlog_until: Span,
    message_rate: TokenBucket,
    snapshot_rate: TokenBucket,
    out: Outbox<G::Message>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Joining,
    Joined,
    Leaving,
    Gone,
}

#[derive(Clone)]
pub(crate) enum Failure {
    Dismissed(String),
    TooLarge(TooLarge),
}

/// The host sent something that no host of this version would.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the host sent {0}")]
pub struct ProtocolError(pub(crate) &'static str);

/// For a transport in another crate, which has found that the host sent `what`.
pub fn protocol_error(what: &'static str) -> ProtocolError {
    ProtocolError(what)
}

/// Why a message of the game's own was not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// It has this many bytes, which is too many.
    #[error("a message of {0} bytes is over the limit of {MAX_MESSAGE_UP}")]
    TooLarge(usize),
    /// The guest is still joining, and can hold no more.
    #[error("{MAX_UNSENT} messages are already waiting for the host to answer")]
    TooManyWaiting,
    /// The guest is leaving, or its match has ended.
    #[error("the match has ended for this guest")]
    Ended,
}

impl<G: Game> Guest<G> {
    /// A guest that has yet to connect. Make `token` up at random: whoever shows it to the host
    /// gets this guest's player.
    pub fn new(options: GuestOptions, token: [u8; 16]) -> Self {
        Self {
            name: options.name.clone(),
            options,
            token,
            stage: Stage::Joining,
            failure: None,
            first_level: None,
            replica: None,
            play: None,
            pieces: Pieces::default(),
            first_step: Step(0),
            earlier_view: None,
            earlier_applied: 0,
            unsent: Vec::new(),
            last_call: Span::ZERO,
            backlog_until: Span::ZERO,
            message_rate: TokenBucket::new(
                MESSAGES_PER_SECOND,
                MESSAGES_PER_SECOND * BURST_SECONDS,
            ),
            snapshot_rate: TokenBucket::new(
                SNAPSHOTS_PER_SECOND,
                SNAPSHOTS_PER_SECOND * BURST_SECONDS,
            ),
            out: Outbox::new(),
        }
    }

    /// When [`poll_step`](Self::poll_step) next has something to do.
    /// Nothing, before the first snapshot.
    pub fn next_step(&self) -> Option<Duration> {
        let play = self
            .play
            .as_ref()
            .filter(|_| matches!(self.stage, Stage::Joined | Stage::Leaving))?;
        Some(play.next_due().to_duration())
    }

    /// If a step is due, the frame for it to act on. That is the one that you
    /// [pinned](Self::pin_frame), or the last one that you drew,
    /// or a new one if you aren't drawing.
    pub fn poll_step(&mut self, now: Duration) -> Option<Frame<G>> {
        let is_due = self.next_step().is_some_and(|due| due <= now);
        let now = self.note_time(now);
        let play = self.play.as_mut().filter(|_| is_due)?;
        if self.stage == Stage::Leaving {
            if let Err(error) = play.send_the_rest(now, &mut self.out) {
                self.fail(Failure::TooLarge(error));
            }
            return None;
        }
        play.frame_for_step(now, &mut self.out)
    }

    /// Makes the step that [`poll_step`](Self::poll_step) offered. Your player moves at once.
    pub fn step(&mut self, now: Duration, input: G::Input) {
        if self.stage == Stage::Joined
            && let Some(play) = &mut self.play
            && let Err(error) = play.step(now.into(), input, &mut self.out)
        {
            self.fail(Failure::TooLarge(error));
        }
    }

    /// Has the next step made and judged in the frame that is on the screen now, though you draw
    /// others first. Call it as you hear of a press, such as a click that attacks.
    pub fn pin_frame(&mut self, now: Duration) {
        if let Some(play) = &mut self.play
            && play.is_watched(now.into())
        {
            play.screen.pin();
        }
    }

    /// What to draw now. Nothing, before the first snapshot.
    pub fn frame(&mut self, now: Duration) -> Option<Frame<G>> {
        self.play
            .as_mut()?
            .frame_for_screen(now.into(), &mut self.out)
    }

    /// Sends a reliable message to the game on the host. While the guest is joining or
    /// reconnecting, it waits. One that is on its way when a connection fails may be lost.
    pub fn send(&mut self, message: G::Message) -> Result<(), SendError> {
        let bytes = pack(&ToHost::Game(message));
        match self.stage {
            _ if bytes.len() > MAX_MESSAGE_UP => return Err(SendError::TooLarge(bytes.len())),
            Stage::Joining if self.unsent.len() == MAX_UNSENT => {
                return Err(SendError::TooManyWaiting);
            }
            Stage::Joining => self.unsent.push(bytes),
            Stage::Joined => self.out.transmits.push_back((Channel::Reliable, bytes)),
            Stage::Leaving | Stage::Gone => return Err(SendError::Ended),
        }
        Ok(())
    }

    /// Stops stepping, and asks the host for the last verdicts. Go on polling until
    /// [`has_left`](Self::has_left), or until you tire of waiting.
    pub fn leave(&mut self) {
        match (self.stage, &self.play) {
            (Stage::Leaving | Stage::Gone, _) => {}
            (Stage::Joined, Some(play)) => {
                self.tell(&ToHost::Leaving(play.next_step()));
                self.stage = Stage::Leaving;
            }
            (Stage::Joining | Stage::Joined, _) => {
                // The host may already have our hello, and be making a player for us.
                self.tell(&ToHost::Leaving(self.first_step));
                self.handle_end();
            }
        }
    }

    /// Whether there is nothing more to wait for: after [`leave`](Self::leave), or after an event
    /// that ends the match for this guest. Close the connection then.
    pub fn has_left(&self) -> bool {
        self.stage == Stage::Gone
    }

    /// The next message to send.
    pub fn poll_transmit(&mut self) -> Option<(Channel, Bytes)> {
        self.out.transmits.pop_front()
    }

    /// The next thing that happened. Events wait until they are polled, so poll them all.
    pub fn poll_event(&mut self) -> Option<GuestEvent<G::Message>> {
        self.out.events.pop_front()
    }

    /// The name that the host gave us, or until then the one that we ask for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The counts so far.
    pub fn figures(&self) -> &Figures {
        &self.out.figures
    }

    /// How things stand. Nothing, before the first snapshot.
    pub fn readings(&self, now: Duration) -> Option<Readings> {
        Some(self.play.as_ref()?.readings(now.into()))
    }

    /// Changes the playout rule during play. The interpolation clock slews to the new target.
    pub fn set_playout(&mut self, playout: Playout) {
        self.options.playout = Some(playout);
        if let Some(play) = &mut self.play {
            play.set_playout(playout);
        }
    }

    /// Changes the prediction mode during play.
    pub fn set_prediction(&mut self, prediction: Prediction) {
        self.options.prediction = prediction;
        if let Some(play) = &mut self.play {
            play.set_prediction(prediction);
        }
    }

    #[doc(hidden)]
    pub fn set_record_frames(&mut self, record_frames: bool) {
        self.options.record_frames = record_frames;
        if let Some(play) = &mut self.play {
            play.set_record_frames(record_frames);
        }
    }

    /// Takes the budget from a transport that measures its path. Call it at each step.
    pub(crate) fn update_budget(
        &mut self,
        now: Duration,
        budget_of: impl FnOnce(Demand) -> Budget,
    ) {
        if self.options.techniques.has(Technique::RateControl)
            && let Some(play) = &mut self.play
        {
            play.update_budget(now.into(), budget_of);
        }
    }

    /// Nothing more will be sent or heard.
    pub(crate) fn handle_end(&mut self) {
        self.stage = Stage::Gone;
        self.out.give_up_on_attacks();
    }

    /// The picture that is on the screen, if the game is drawing.
    #[doc(hidden)]
    pub fn on_screen(&self, now: Duration) -> Option<Picture<G::Look>> {
        let play = self
            .play
            .as_ref()
            .filter(|play| play.is_watched(now.into()))?;
        play.screen.latest().cloned()
    }

    /// Has the step that is on offer made in a picture from [`on_screen`](Self::on_screen).
    #[doc(hidden)]
    pub fn offer_instead(&mut self, picture: Picture<G::Look>) {
        if let Some(play) = &mut self.play {
            play.screen.offer_instead(picture);
        }
    }

    fn fail(&mut self, failure: Failure) {
        self.handle_end();
        self.failure = Some(failure.clone());
        self.out.events.push_back(match failure {
            Failure::Dismissed(reason) => GuestEvent::Dismissed { reason },
            Failure::TooLarge(error) => GuestEvent::TooLarge(error),
        });
    }

    fn tell(&mut self, message: &ToHost<G::Message>) {
        self.out
            .transmits
            .push_back((Channel::Reliable, pack(message)));
    }

    /// We are called on every step, so a long gap between calls means that we were paused.
    fn note_time(&mut self, now: Duration) -> Span {
        let now = Span::from(now);
        if now - self.last_call > PAUSE {
            self.backlog_until = now + BACKLOG_TIME;
        }
        self.last_call = now;
        now
    }
}
