//! How each system asks a process to stop, and tells it that its terminal has closed.

pub(super) use system::Signals;

#[cfg(unix)]
mod system {
    use std::io;

    use tokio::signal::unix::{Signal, SignalKind, signal};

    pub(crate) struct Signals {
        interrupt: Signal,
        terminate: Signal,
        hangup: Option<Signal>,
    }

    impl Signals {
        pub fn new() -> io::Result<Self> {
            // Listening for it would undo `nohup`.
            let hangup = (!ignores_hangups()).then(|| signal(SignalKind::hangup()));
            Ok(Self {
                interrupt: signal(SignalKind::interrupt())?,
                terminate: signal(SignalKind::terminate())?,
                hangup: hangup.transpose()?,
            })
        }

        pub async fn next_request(&mut self) {
            tokio::select! {
                _ = self.interrupt.recv() => {}
                _ = self.terminate.recv() => {}
            }
        }

        /// Later hangups do nothing.
        pub async fn next_request_or_hangup(&mut self) {
            match self.hangup.take() {
                Some(mut hangup) => tokio::select! {
                    () = self.next_request() => {}
                    _ = hangup.recv() => {}
                },
                None => self.next_request().await,
            }
        }
    }

    /// The mask of ignored signals is in hexadecimal, and SIGHUP is its lowest bit.
    #[cfg(target_os = "linux")]
    fn ignores_hangups() -> bool {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        let mask = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
        mask.is_none_or(|mask| mask & 1 != 0)
    }

    /// Only unsafe code can ask these systems. But `nohup` never leaves the output on a terminal.
    #[cfg(not(target_os = "linux"))]
    fn ignores_hangups() -> bool {
        !io::IsTerminal::is_terminal(&io::stdout())
    }
}

#[cfg(windows)]
mod system {
    use std::io;

    use tokio::signal::windows::{
        CtrlC, CtrlClose, CtrlShutdown, ctrl_c, ctrl_close, ctrl_shutdown,
    };

    pub(crate) struct Signals {
        interrupt: CtrlC,
        close: CtrlClose,
        shutdown: CtrlShutdown,
    }

    impl Signals {
        pub fn new() -> io::Result<Self> {
            Ok(Self {
                interrupt: ctrl_c()?,
                close: ctrl_close()?,
                shutdown: ctrl_shutdown()?,
            })
        }

        pub async fn next_request(&mut self) {
            self.interrupt.recv().await;
        }

        /// After the last two, Windows gives the process 5 s.
        pub async fn next_request_or_hangup(&mut self) {
            tokio::select! {
                _ = self.interrupt.recv() => {}
                _ = self.close.recv() => {}
                _ = self.shutdown.recv() => {}
            }
        }
    }
}
