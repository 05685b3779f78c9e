//! A guest for programs that aren't async.

mod builder;

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use backswing_shared::internal::io::{Worker, lock};
use backswing_shared::{Connect, Game, Goodbye, Invite, LogError};
use tokio::sync::Notify;

pub use self::builder::GuestBuilder;
use self::builder::Route;
use super::mailbox::Mailbox;
use crate::{ConnectionError, Frame, GuestEvent, GuestHandle, JoinProgress, SendError};

/// A guest for an ordinary frame loop: give it your input, and ask it what to draw.
///
/// It joins, steps and reconnects on a thread of its own, so it keeps time however slowly you
/// draw. Only [`wait_for_join`](Self::wait_for_join) and [`leave`](Self::leave) wait for the
/// network. Dropping it leaves too.
///
/// ```
/// use std::time::Duration;
///
/// use backswing_guest::{GuestEvent, GuestThread};
/// use backswing_host::HostThread;
///
/// fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let host = HostThread::builder(Tag::default()).spawn()?;
///     let guest = GuestThread::<Tag>::builder(host.invite()).spawn()?;
///     while !guest.has_ended() {
///         guest.hold(Keys { run: 1, tag: false });
///         while let Some(event) = guest.poll_event() {
///             if let GuestEvent::Message(text) = event {
///                 println!("The host says {text:?}");
///             }
///         }
///         // Draw `frame.me` and `frame.view.entities()`. There is no frame while joining.
///         if let Some(frame) = guest.frame()
///             && frame.me.pos.to_px()[0] > 20.0
///         {
///             break;
///         }
///         std::thread::sleep(Duration::from_millis(16));
///     }
///     println!("Stopped: {}", guest.leave()?);
///     Ok(())
/// }
#[doc = backswing_shared::example_game!()]
/// ```
pub struct GuestThread<G: Game> {
    handle: GuestHandle<G>,
    shared: Arc<Shared<G>>,
    worker: Worker<Result<Goodbye, PlayError>>,
}

impl<G: Game> GuestThread<G> {
    /// Starts setting up a guest of the host of `invite`.
    pub fn builder(invite: &Invite) -> GuestBuilder<G> {
        GuestBuilder::new(Route::Invite(invite.clone()))
    }

    /// Starts setting up a guest of the host that a transport of the game's own connects to.
    /// [`through`](GuestBuilder::through) then only names the link.
    pub fn builder_over(transport: impl Connect) -> GuestBuilder<G> {
        GuestBuilder::new(Route::Transport(Box::new(transport)))
    }

    /// Waits up to `timeout` for the first frame, and says whether the guest has joined. If joining
    /// fails it returns at once, and [`leave`](Self::leave) says why.
    pub fn wait_for_join(&self, timeout: Duration) -> bool {
        let join = lock(&self.shared.join);
        let waited = self
            .shared
            .join_settled
            .wait_timeout_while(join, timeout, |join| *join == Join::Pending);
        let (join, _) = waited.unwrap_or_else(PoisonError::into_inner);
        *join == Join::Succeeded
    }

    /// While a large level or first snapshot is on its way, how much of it has come:
    /// for a loading bar.
    pub fn join_progress(&self) -> Option<JoinProgress> {
        self.handle.join_progress()
    }

    /// Sets the input of every step from now on. Until then it is the default. If that changes it,
    /// the next step is judged in the frame that is on the screen now.
    pub fn hold(&self, input: G::Input) {
        let seen_in = self.handle.on_screen();
        lock(&self.shared.mailbox).hold(input, seen_in);
    }

    /// Sets the input of exactly one step, in place of what is held. Use it for a key press, which
    /// is then neither lost nor doubled at any frame rate, and is judged in the frame that is on
    /// the screen now. Taps queue, up to the last 15.
    pub fn tap(&self, input: G::Input) {
        // With no step coming, it would go off long after the key was pressed.
        if self.handle.lock().guest.next_step().is_some() {
            let seen_in = self.handle.on_screen();
            lock(&self.shared.mailbox).tap(input, seen_in);
        }
    }

    /// What to draw now, or nothing while it is joining. The last frame that this gave is taken to
    /// be on the screen, so pass on the player's input first.
    pub fn frame(&self) -> Option<Frame<G>> {
        self.handle.frame()
    }

    /// Sends a reliable message to the game on the host. See [`Guest::send`](crate::Guest::send).
    pub fn send(&self, message: G::Message) -> Result<(), SendError> {
        self.handle.send(message)
    }

    /// The next thing that happened. Messages come first, and 90,000 of them can wait however many
    /// other events do.
    pub fn poll_event(&self) -> Option<GuestEvent<G::Message>> {
        lock(&self.shared.mailbox).poll_event()
    }

    /// Changes what the log calls the link, for one that has changed since
    /// [`through`](GuestBuilder::through) named it.
    #[doc(hidden)]
    pub fn set_link_name(&self, link: impl ToString) {
        *lock(&self.shared.link) = link.to_string();
    }

    /// For figures and settings, and for drawing from another thread.
    pub fn handle(&self) -> &GuestHandle<G> {
        &self.handle
    }

    /// Whether it has failed to join, or its match has ended. [`leave`](Self::leave) then says why.
    pub fn has_ended(&self) -> bool {
        self.worker.has_ended()
    }

    /// Starts to leave, and returns at once, so that a frame loop can go on drawing until
    /// [`has_ended`](Self::has_ended).
    pub fn request_leave(&self) {
        self.shared.leave_requested.notify_one();
    }

    /// Leaves the match, and says how it ended. It waits up to 3 s for the last verdicts.
    ///
    /// # Panics
    ///
    /// If the game's own code did, on the guest's thread.
    pub fn leave(self) -> Result<Goodbye, PlayError> {
        self.worker.finish()
    }
}

/// Why a [`GuestThread`] didn't end well.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlayError {
    /// It couldn't join, or couldn't go on.
    #[error(transparent)]
    Connection(#[from] ConnectionError),
    /// Its log is not whole.
    #[error(transparent)]
    Log(#[from] LogError),
}

/// What the frame loop and the guest's thread both hold.
struct Shared<G: Game> {
    mailbox: Mutex<Mailbox<G>>,
    /// The link's name, for the log.
    link: Mutex<String>,
    join: Mutex<Join>,
    join_settled: Condvar,
    leave_requested: Notify,
}

impl<G: Game> Shared<G> {
    /// Only the first call counts.
    fn settle_join(&self, outcome: Join) {
        let mut join = lock(&self.join);
        if *join == Join::Pending {
            *join = outcome;
            self.join_settled.notify_all();
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Join {
    Pending,
    Succeeded,
    Failed,
}
