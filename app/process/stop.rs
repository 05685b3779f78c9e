//! Knowing when to stop: a signal, a time limit, or the end of the process that started us.

use std::io;
use std::time::Duration;

use tokio::runtime;
use tokio::sync::watch;

use super::signals::Signals;

/// How often a loop that isn't async looks for a request to stop.
pub(crate) const POLL_EVERY: Duration = Duration::from_millis(20);

/// How long a child may take to wind down once its parent has let go. Then it just exits.
const ORPHAN_GRACE: Duration = Duration::from_secs(6);

/// The status that shells give a process ended by Ctrl-C.
const INTERRUPTED: i32 = 130;

/// A request to stop, which any number of tasks and threads can wait for.
#[derive(Clone)]
pub(crate) struct Stop(watch::Sender<bool>);

impl Stop {
    /// Asked for by Ctrl-C, SIGTERM or the terminal's closing. Ctrl-C or SIGTERM after that ends
    /// the process at once.
    pub fn on_signals() -> io::Result<Self> {
        let stop = Self(watch::Sender::new(false));
        // It has a thread of its own, so that it works however busy or blocked the rest is.
        let runtime = runtime::Builder::new_current_thread().enable_io().build()?;
        let mut signals = runtime.block_on(async { Signals::new() })?;
        let asker = stop.clone();
        let listen = async move {
            signals.next_request_or_hangup().await;
            asker.ask();
            // One closing terminal sends two hangups: the shell's and the system's.
            signals.next_request().await;
            std::process::exit(INTERRUPTED);
        };
        std::thread::Builder::new()
            .name("signals".into())
            .spawn(move || runtime.block_on(listen))?;
        Ok(stop)
    }

    /// Also asked for when standard input closes, which it does however the parent ends.
    pub fn with_parent(self) -> io::Result<Self> {
        let asker = self.clone();
        std::thread::Builder::new()
            .name("parent".into())
            .spawn(move || {
                io::copy(&mut io::stdin(), &mut io::sink()).ok();
                asker.ask();
                std::thread::sleep(ORPHAN_GRACE);
                std::process::exit(1);
            })?;
        Ok(self)
    }

    pub fn ask(&self) {
        self.0.send_replace(true);
    }

    pub fn is_asked(&self) -> bool {
        *self.0.borrow()
    }

    /// Waits until it is asked for, or until `limit` has passed.
    pub async fn wait(&self, limit: Option<Duration>) {
        let mut asked = self.0.subscribe();
        tokio::time::timeout(
            limit.unwrap_or(Duration::MAX),
            asked.wait_for(|&asked| asked),
        )
        .await
        .ok();
    }
}
