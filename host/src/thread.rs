//! A host for programs that aren't async.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc;
use std::thread::JoinHandle;

use backswing_shared::{Game, Goodbye, Identity, Invite, LogError, Socket};
use tokio::sync::oneshot;

use crate::{Host, HostEvent, HostLog, Server};

/// How many events wait to be polled. Later ones reach only the log.
const EVENT_QUEUE: usize = 4096;

type Logged = Result<(), LogError>;

/// A [`Server`] on a thread of its own. Dropping it ends the match.
pub struct HostThread {
    invite: Invite,
    events: mpsc::Receiver<HostEvent>,
    running: Option<(oneshot::Sender<()>, JoinHandle<Logged>)>,
}

impl HostThread {
    /// Starts `host` on `address`, writing to `log` if there is one. Port 0 picks a free port.
    pub fn spawn<G: Game>(
        host: Host<G>,
        address: SocketAddr,
        identity: &Identity,
        mut log: Option<HostLog>,
    ) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut server = {
            let _inside = runtime.enter();
            Server::new(host, Socket::bind(address)?, identity)?
        };
        let mut address = server.local_address()?;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let (stop, mut stopped) = oneshot::channel();
        let (event_queue, events) = mpsc::sync_channel(EVENT_QUEUE);
        let serve = async move {
            while stopped.try_recv() == Err(oneshot::error::TryRecvError::Empty) {
                server.tick().await;
                log.iter_mut().for_each(|log| log.record_tick(server.host()));
                while let Some(event) = server.host().poll_event() {
                    log.iter_mut().for_each(|log| log.record(&event));
                    event_queue.try_send(event).ok();
                }
            }
            server.close(Goodbye::MatchOver).await;
            log.map_or(Ok(()), HostLog::finish)
        };
        let thread =
            std::thread::Builder::new().name("host".into()).spawn(move || runtime.block_on(serve))?;
        Ok(Self { invite: identity.invite(address), events, running: Some((stop, thread)) })
    }

    /// An invite that works on this machine. [`Invite::at`] gives one for another address.
    pub fn invite(&self) -> &Invite {
        &self.invite
    }

    /// The next thing that happened.
    pub fn poll_event(&self) -> Option<HostEvent> {
        self.events.try_recv().ok()
    }

    /// Ends the match, and says whether the log is whole.
    pub fn stop(mut self) -> Result<(), LogError> {
        self.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn join(&mut self) -> std::thread::Result<Logged> {
        let Some((stop, thread)) = self.running.take() else { return Ok(Ok(())) };
        drop(stop);
        thread.join()
    }
}

impl Drop for HostThread {
    fn drop(&mut self) {
        self.join().ok();
    }
}
