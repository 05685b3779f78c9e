//! A guest for programs that aren't async.

use std::sync::mpsc;
use std::thread::JoinHandle;

use backswing_shared::{Game, Goodbye, Invite};
use tokio::sync::oneshot;

use crate::{Client, ConnectionError, GuestHandle, GuestOptions, Pilot};

type Ending = Result<Goodbye, ConnectionError>;

/// A [`Client`] on a thread of its own, which steps on time however slowly you draw.
/// Dropping it leaves the match.
pub struct GuestThread<G: Game> {
    handle: GuestHandle<G>,
    running: Option<(oneshot::Sender<()>, JoinHandle<Option<Ending>>)>,
}

impl<G: Game> GuestThread<G> {
    /// Joins the host of `invite`, and returns once there is a frame to draw.
    /// `pilot` is asked for an input sixty times a second, on the new thread.
    pub fn join(
        invite: &Invite,
        options: GuestOptions,
        mut pilot: impl Pilot<G> + Send + 'static,
    ) -> Result<Self, ConnectionError> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(ConnectionError::Socket)?;
        let (stop, stopped) = oneshot::channel();
        let (report, joined) = mpsc::channel();
        let invite = invite.clone();
        let play = async move {
            let client =
                Client::join(&invite, options).await.map_err(|error| report.send(Err(error))).ok()?;
            report.send(Ok(client.handle())).ok()?;
            Some(client.play(&mut pilot, None, async { drop(stopped.await) }).await)
        };
        let thread = std::thread::Builder::new().name("guest".into());
        let thread = thread.spawn(move || runtime.block_on(play)).map_err(ConnectionError::Socket)?;
        let handle = joined.recv().map_err(|_| ConnectionError::Lost("its thread stopped".to_owned()))??;
        Ok(Self { handle, running: Some((stop, thread)) })
    }

    /// For drawing, figures and settings.
    pub fn handle(&self) -> &GuestHandle<G> {
        &self.handle
    }

    /// Whether the match has ended for this guest. [`leave`](Self::leave) then says why.
    pub fn has_ended(&self) -> bool {
        self.running.as_ref().is_none_or(|(_, thread)| thread.is_finished())
    }

    /// Leaves the match, and says how it ended.
    pub fn leave(mut self) -> Ending {
        self.stop().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).unwrap_or(Ok(Goodbye::Left))
    }

    fn stop(&mut self) -> std::thread::Result<Option<Ending>> {
        let Some((stop, thread)) = self.running.take() else { return Ok(None) };
        drop(stop);
        thread.join()
    }
}

impl<G: Game> Drop for GuestThread<G> {
    fn drop(&mut self) {
        self.stop().ok();
    }
}
