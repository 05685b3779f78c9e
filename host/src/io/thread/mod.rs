//! A host for programs that aren't async.

mod builder;
mod error;

use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use backswing_shared::internal::io::{StopAsked, Worker};
use backswing_shared::{Game, Goodbye, Identity, Invite, LogError, WebInvite};
use tokio::sync::oneshot::error::TryRecvError;

pub use self::builder::HostBuilder;
pub use self::error::StartError;
#[cfg(feature = "port-mapping")]
use crate::PortMapping;
use crate::{Host, HostEvent, HostLog, Monitor, Server};

type HostCall<G> = Box<dyn FnOnce(&mut Host<G>) + Send>;

/// A [`Server`] on a thread of its own. Dropping it ends the match.
///
/// ```
/// use backswing_host::{HostOptions, HostThread};
///
/// fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let options = HostOptions::default().max_guests(4);
///     let host = HostThread::builder(Tag::default()).options(options).spawn()?;
///     println!("Join with {}", host.invite());
///
///     host.between_ticks(|host| {
///         let (_game, world) = host.game_mut();
///         world.broadcast("Ready?".to_owned());
///     });
///     let game = host.stop()?;
///     println!("There were {} tags", game.tags);
///     Ok(())
/// }
#[doc = backswing_shared::example_game!()]
/// ```
pub struct HostThread<G: Game> {
    invite: Invite,
    /// If it admits browsers.
    web_identity: Option<Identity>,
    events: mpsc::Receiver<HostEvent>,
    calls: mpsc::Sender<HostCall<G>>,
    stop_reason: Arc<OnceLock<Goodbye>>,
    #[cfg(feature = "turn")]
    turn: Option<crate::TurnHandle>,
    monitor: Monitor,
    worker: Worker<(G, Result<(), LogError>)>,
    // Dropped after the worker, so that the goodbyes get out.
    #[cfg(feature = "port-mapping")]
    mapping: Option<PortMapping>,
}

impl<G: Game> HostThread<G> {
    /// Starts setting up a host of `game`.
    pub fn builder(game: G) -> HostBuilder<G> {
        HostBuilder::new(game)
    }

    /// An invite that works on this machine. [`Invite::at`] gives one for another address.
    pub fn invite(&self) -> &Invite {
        &self.invite
    }

    /// What [`HostBuilder::map_port`] got. Its address may change during a match.
    #[cfg(feature = "port-mapping")]
    pub fn port_mapping(&self) -> Option<&PortMapping> {
        self.mapping.as_ref()
    }

    /// If it [admits browsers](HostBuilder::web), an invite for one on this machine. Each lasts 7
    /// to 14 days, so ask again whenever you show it.
    /// [`WebInvite::at`] gives one for another address.
    pub fn web_invite(&self) -> Option<WebInvite> {
        let address = self.invite.address().clone();
        self.web_identity.as_ref()?.web_invite(address).ok()
    }

    /// With [`HostBuilder::turn`], this has the invite that works from anywhere.
    #[cfg(feature = "turn")]
    pub fn turn(&self) -> Option<&crate::TurnHandle> {
        self.turn.as_ref()
    }

    /// Its metrics and its health, for any thread to read.
    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    /// The next thing that happened. Up to 4,096 wait here; the log gets them all.
    pub fn poll_event(&self) -> Option<HostEvent> {
        self.events.try_recv().ok()
    }

    /// Waits up to `timeout` for the next thing to happen. Once the host has ended and every event
    /// is taken, it returns at once.
    pub fn wait_for_event(&self, timeout: Duration) -> Option<HostEvent> {
        self.events.recv_timeout(timeout).ok()
    }

    /// Has `call` run on the host's thread after the next tick, to read or change the game.
    pub fn between_ticks(&self, call: impl FnOnce(&mut Host<G>) + Send + 'static) {
        self.calls.send(Box::new(call)).ok();
    }

    /// Starts to end the match, and returns at once. Guests are told `reason`, such as
    /// [`Goodbye::HostStopped`], in place of [`Goodbye::MatchOver`]. The last events can still be
    /// polled before [`stop`](Self::stop). Only the first call counts.
    pub fn request_stop(&self, reason: Goodbye) {
        self.stop_reason.set(reason).ok();
    }

    /// Whether it has stopped on [request](Self::request_stop), or the game's own code has panicked
    /// on the host's thread. Nothing else ends it early.
    pub fn has_ended(&self) -> bool {
        self.worker.has_ended()
    }

    /// Ends the match, and gives the game back unless the log is not whole. It waits up to 3 s for
    /// the game's last messages to arrive.
    ///
    /// # Panics
    ///
    /// If the game's own code did, on the host's thread.
    pub fn stop(self) -> Result<G, LogError> {
        let (game, logged) = self.finish();
        logged.map(|()| game)
    }

    /// Like [`stop`](Self::stop), but gives the game back whatever became of the log. Use it if the
    /// game holds anything to save.
    pub fn finish(self) -> (G, Result<(), LogError>) {
        self.worker.finish()
    }
}

async fn serve<G: Game>(
    mut server: Server<G>,
    mut log: Option<HostLog>,
    calls: mpsc::Receiver<HostCall<G>>,
    events: mpsc::SyncSender<HostEvent>,
    mut stop: StopAsked,
    stop_reason: &OnceLock<Goodbye>,
    monitor: &Monitor,
) -> (G, Result<(), LogError>) {
    server.take_the_thread();
    loop {
        // Read first, so that every call from before the stop is still run.
        let is_last = stop_reason.get().is_some() || stop.try_recv() == Err(TryRecvError::Closed);
        server.tick().await;
        monitor.handle_tick(server.host().metrics());
        if let Some(log) = &mut log {
            log.record_tick(server.host());
        }
        for call in calls.try_iter() {
            call(server.host());
        }
        while let Some(event) = server.host().poll_event() {
            if let Some(log) = &mut log {
                log.record(&event);
            }
            if let HostEvent::NotSent(error) = &event {
                tracing::error!("{error}");
            }
            events.try_send(event).ok();
        }
        if is_last {
            break;
        }
    }
    let reason = stop_reason.get().copied().unwrap_or(Goodbye::MatchOver);
    let host = server.close(reason).await;
    (host.into_game(), log.map_or(Ok(()), HostLog::finish))
}
