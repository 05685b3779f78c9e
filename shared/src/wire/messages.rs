//! The messages that are plain postcard: everything but steps and entities.

use serde::{Deserialize, Serialize};

use super::Ruling;
use crate::{DodgeRule, Floor, Game, HostTime, Id, LateTarget, Span, Step, Tick, Tuning};

/// A reliable message from a guest. A guest's datagram is a bare input packet.
#[derive(Serialize, Deserialize)]
pub enum ToHost<Message> {
    /// The first message.
    Hello(Hello),
    /// The reliable copy of an input packet.
    Inputs(Vec<u8>),
    /// The game's own.
    Game(Message),
    /// The guest will make no step from this one on, and asks for its last verdicts.
    Leaving(Step),
    /// The guest has the whole keyframe of this tick.
    HasKeyframe(Tick),
    /// The guest has the level with this number.
    HasLevel(u32),
}

/// A guest's request for a client slot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    /// [`PROTOCOL_VERSION`](super::PROTOCOL_VERSION).
    /// It stays first, so that any version can read it.
    pub version: u16,
    /// [`Game::name`].
    pub game: String,
    /// The name that the guest would like.
    pub name: String,
    /// Made up by the guest. Coming back with it gives the same character.
    pub token: [u8; 16],
    /// The guest's next step. Numbers carry on across a reconnection, so that logs stay joined.
    pub first_step: Step,
    /// For [`Game::admit`].
    pub ticket: Vec<u8>,
}

/// A reliable message from the host. The host's datagram is part of a snapshot.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub enum ToGuest<G: Game> {
    /// The second message.
    Welcome(Welcome),
    /// A player's name, or its leaving.
    Roster(Id, Option<String>),
    /// To show when the guest draws that tick.
    Event(Tick, G::Event),
    /// A decision that this guest's player made or suffered.
    Ruling(Ruling),
    /// The game's own.
    Game(G::Message),
    /// Answers [`ToHost::Leaving`], after every ruling, with the count of steps applied.
    Farewell(u32),
    /// Follows the last ruling on the attacks of a step that asked for an answer.
    Settled(Settlement),
    /// A ruling on an arrow or a bomb that the host moved while no steps came. It answers no step.
    Unasked(Ruling),
    /// These steps, from the first to before the second, will never be played.
    Dropped(Step, Step),
    /// Whether the rewind cap is clamping all of this guest's steps, so that its picture is no
    /// guide to what will strike it.
    Clamping(bool),
    /// The last message: the game has refused this guest or kicked it, for this reason.
    Dismissed(String),
    /// The next piece of a large message. Small ones may come between its pieces.
    Piece {
        /// The size of the whole message.
        total: u32,
        /// The next of its bytes.
        bytes: Vec<u8>,
    },
    /// What would be a datagram, of a snapshot that must not be lost.
    KeyframePart(Vec<u8>),
    /// Snapshots before this tick met a queue that the host had made, and has now let drain. So
    /// their lateness is no reason for a longer playout buffer.
    Drained(Tick),
    /// A level, and the number by which snapshots will name it.
    Level(u32, G::Level),
    /// No step will be played in the level with this number again.
    ForgetLevel(u32),
    /// An event to show only if the player is on that floor when the guest draws that tick.
    EventOn(Tick, Floor, G::Event),
    /// The first message: the level of the player's floor, and its number. It is apart from the
    /// welcome so that guests can share one copy of it.
    FirstLevel(u32, G::Level),
}

/// How a step's attacks were judged, even if there were none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Settlement {
    /// The step.
    pub step: Step,
    /// The tick in which it was played.
    pub tick: Tick,
    /// How far back the host looked.
    pub rewind: Span,
    /// Whose picture it looked at.
    pub judged_in: JudgedIn,
}

/// The picture that a step was judged in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum JudgedIn {
    /// The guest's own.
    Seen,
    /// The guest's own, but a step shortly before moved in the host's.
    SeenAfterClamp,
    /// The host's, because the guest's was older than the cap.
    Clamped,
    /// The host's, because the stamp was not believed.
    Refused,
}

impl JudgedIn {
    /// Whether the host put its own picture in place of the guest's.
    pub fn is_clamped(self) -> bool {
        matches!(self, Self::Clamped | Self::Refused)
    }
}

/// What a guest learns on joining.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Welcome {
    /// Its player.
    pub id: Id,
    /// Its name, made unique.
    pub name: String,
    /// The defaults for whatever the guest has not set itself.
    pub tuning: Tuning,
    /// With these, the guest knows which verdicts it can predict.
    pub dodge_rule: DodgeRule,
    /// See `dodge_rule`.
    pub late_target: LateTarget,
}

/// The front of a snapshot, which differs from guest to guest. The coded entities follow it.
#[derive(Serialize, Deserialize)]
pub struct SnapshotHead<Player> {
    /// How many snapshots this guest was sent before it, so that it can count losses. It wraps
    /// round at [`Self::NUMBERS`].
    pub number: u16,
    /// How many ticks before this one its base is, or zero for none.
    pub base_age: u32,
    /// The same for the older baseline.
    pub older_age: u32,
    /// The first step that has been neither applied nor dropped.
    pub next_step: Step,
    /// Nearly always nothing, which costs one byte.
    pub trouble: Option<Trouble>,
    /// The guest's own player after those steps.
    pub player: Player,
}

impl<Player> SnapshotHead<Player> {
    /// As many as two bytes hold: minutes of snapshots.
    pub const NUMBERS: u16 = 1 << 14;
}

/// What has gone wrong with a guest's steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trouble {
    /// How many have been dropped on this connection.
    pub dropped_steps: u32,
    /// Whether later steps are waiting for the next one.
    pub has_gap: bool,
    /// While no steps came, the host moved the player's own things on to this view. Steps from
    /// views up to it don't move them again.
    pub owned_until: Option<HostTime>,
    /// How many ticks ago the host last changed the player in a way that no guest predicts. It is
    /// left out once the guest has acknowledged a snapshot that said so.
    pub change_age: Option<u32>,
}

/// Why one end closed a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[doc(alias = "disconnect reason", alias = "close code")]
pub enum Goodbye {
    /// The guest chose to go.
    #[error("the guest left")]
    Left = 0,
    /// The match ran its length.
    #[error("the match is over")]
    MatchOver = 1,
    /// The host was told to stop.
    #[error("the host was stopped")]
    HostStopped = 2,
    /// The guest didn't prove the invite's secret.
    #[error(
        "the host refused this invite's secret; copy the whole invite again, or ask for a new one"
    )]
    WrongSecret = 3,
    /// The two ends speak different protocols.
    #[error("the host runs another version of Backswing; both of you need the same one")]
    OtherVersion = 4,
    /// The two ends differ in [`Game::NAME`].
    #[error(
        "the host runs another game, or another version of this one; both of you need the same one"
    )]
    OtherGame = 5,
    /// Every slot is taken.
    #[error(
        "the game is full; try again when someone leaves, or ask the host to allow more guests"
    )]
    Full = 6,
    /// The same guest has connected again.
    #[error("this player has joined again over another connection")]
    Replaced = 7,
    /// One end sent what the other couldn't accept.
    #[error(
        "the connection broke the protocol's rules or limits; the other end's log has the cause"
    )]
    Misbehaved = 8,
    /// The guest's proof of the secret didn't arrive in time.
    #[error(
        "the host gave up waiting for the handshake; the link is losing too much, so try again"
    )]
    TooSlow = 9,
    /// The game refused the guest or kicked it. Its reason went ahead in a message.
    #[error("the game turned this guest away")]
    Dismissed = 10,
    /// The host will soon be back, with the same identity and address. Guests that are playing
    /// reconnect, as after an outage.
    #[error("the host is restarting; try again in a moment")]
    Restarting = 11,
}

/// The reason that a `code` from the other end stands for. Only another version sends one that this
/// one doesn't know.
pub fn goodbye_of(code: u64) -> Goodbye {
    Goodbye::from_code(code).unwrap_or(Goodbye::OtherVersion)
}

impl Goodbye {
    /// Its number on the wire.
    pub fn code(self) -> u32 {
        self as u32
    }

    /// The reason with that number, if this version knows it.
    pub fn from_code(code: u64) -> Option<Self> {
        use Goodbye::*;
        [
            Left,
            MatchOver,
            HostStopped,
            WrongSecret,
            OtherVersion,
            OtherGame,
            Full,
            Replaced,
            Misbehaved,
            TooSlow,
            Dismissed,
            Restarting,
        ]
        .into_iter()
        .find(|reason| u64::from(reason.code()) == code)
    }
}
