//! Setting a [`GuestThread`] up, and what its thread then does: join, play and finish the log.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, Condvar, Mutex};

use backswing_shared::internal::io::{StopAsked, Worker, lock, runtime};
use backswing_shared::internal::transport::message_bytes_of;
use backswing_shared::{Connect, Game, Goodbye, Invite, Socket};
use tokio::sync::Notify;

use super::{GuestThread, Join, PlayError, Shared};
use crate::io::client::Bind;
use crate::io::mailbox::{Mailbox, MailboxPilot};
use crate::{Client, ClientBuilder, GuestHandle, GuestLog, GuestOptions, Pilot};

/// A [`GuestThread`] that has yet to start.
#[must_use]
pub struct GuestBuilder<G: Game> {
    route: Route,
    options: GuestOptions,
    folder: Option<PathBuf>,
    link: String,
    bind: Option<Bind>,
    pilot: Option<Box<dyn Pilot<G> + Send>>,
}

/// How the host is reached.
pub(super) enum Route {
    Invite(Invite),
    Transport(Box<dyn Connect>),
}

impl<G: Game> GuestBuilder<G> {
    pub(super) fn new(route: Route) -> Self {
        Self {
            route,
            options: GuestOptions::default(),
            folder: None,
            link: "none".to_owned(),
            bind: None,
            pilot: None,
        }
    }

    /// The guest's settings.
    pub fn options(self, options: GuestOptions) -> Self {
        Self { options, ..self }
    }

    /// Writes what this guest saw to a run folder,
    /// for `backswing audit` to hold against the hit log.
    pub fn log_to(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: Some(folder.into()),
            ..self
        }
    }

    /// Plays on sockets that `bind` makes, as in
    /// [`Client::join_through`](crate::Client::join_through). The log names them `link`.
    pub fn through(
        self,
        link: impl ToString,
        bind: impl FnMut(SocketAddr) -> io::Result<Socket> + Send + 'static,
    ) -> Self {
        Self {
            link: link.to_string(),
            bind: Some(Box::new(bind)),
            ..self
        }
    }

    /// Takes each step's input from `pilot`, in place of [`hold`](GuestThread::hold) and
    /// [`tap`](GuestThread::tap). It hears every event, and
    /// [`poll_event`](GuestThread::poll_event) still gives them too.
    ///
    /// It runs on the guest's thread, so it must not block. It is dropped there when the guest
    /// ends. If it acts on a person's presses, call [`GuestHandle::pin_frame`] as you hear of each.
    pub fn pilot(self, pilot: impl Pilot<G> + Send + 'static) -> Self {
        Self {
            pilot: Some(Box::new(pilot)),
            ..self
        }
    }

    /// Starts to join, and returns at once.
    pub fn spawn(self) -> io::Result<GuestThread<G>>
    where
        G::Input: Default,
    {
        if let Route::Transport(transport) = &self.route {
            message_bytes_of(&**transport)?;
        }
        let handle = GuestHandle::unconnected(self.options.clone())?;
        let shared = Arc::new(Shared {
            mailbox: Mutex::new(Mailbox::new(G::Input::default())),
            link: Mutex::new(self.link.clone()),
            join: Mutex::new(Join::Pending),
            join_settled: Condvar::new(),
            leave_requested: Notify::new(),
        });
        let job = {
            let (handle, shared) = (handle.clone(), shared.clone());
            async move |stop| {
                let ending = self.play(handle, &shared, stop).await;
                shared.settle_join(Join::Failed);
                ending
            }
        };
        let worker = Worker::spawn("guest", runtime()?, job)?;
        Ok(GuestThread {
            handle,
            shared,
            worker,
        })
    }

    async fn play(
        self,
        handle: GuestHandle<G>,
        shared: &Shared<G>,
        stop: StopAsked,
    ) -> Result<Goodbye, PlayError> {
        let mut time_to_leave = pin!(async {
            tokio::select! {
                _ = stop => {}
                () = shared.leave_requested.notified() => {}
            }
        });
        let joining = async {
            let handle = handle.clone();
            match self.route {
                Route::Invite(invite) => {
                    let builder = ClientBuilder {
                        handle,
                        invite,
                        bind: self.bind,
                    };
                    builder.join().await
                }
                Route::Transport(transport) => Client::join_over(handle, transport).await,
            }
        };
        let joined = tokio::select! {
            () = &mut time_to_leave => {
                handle.lock().guest.handle_end();
                return Ok(Goodbye::Left);
            }
            joined = joining => joined,
        };
        let client = joined.inspect_err(|_| handle.lock().guest.handle_end())?;

        let mut pilot = MailboxPilot {
            mailbox: &shared.mailbox,
            guest: &handle,
            custom: None,
        };
        let open =
            |folder| GuestLog::create(folder, &handle.name())?.frames(self.options.record_frames);
        let mut log = match self.folder.map(open).transpose() {
            Ok(log) => log,
            Err(error) => {
                // Leaving at once gives the slot back.
                client.play(&mut pilot, None, async {}).await.ok();
                return Err(error.into());
            }
        };
        pilot.custom = self.pilot;
        shared.settle_join(Join::Succeeded);

        let ending = client.play(&mut pilot, log.as_mut(), time_to_leave).await;
        let link = lock(&shared.link).clone();
        // The log is finished however the match ended.
        let written = match log {
            Some(log) => log.finish(&handle.summary(link)),
            None => Ok(()),
        };
        let reason = ending?;
        written?;
        Ok(reason)
    }
}
