//! Child processes, and what they use.

use std::ffi::OsStr;
use std::fs;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, bail};
use backswing_shared::Invite;

const NEEDS_PROC: &str =
    "can't read another process's use of the machine; this needs Linux's /proc";

/// Killed when dropped.
pub struct Process(Child);

impl Process {
    /// `arguments` are split at spaces.
    pub fn start(program: impl AsRef<OsStr>, arguments: &str) -> anyhow::Result<Self> {
        Self::of(Command::new(program).args(arguments.split(' ')))
    }

    pub fn of(command: &mut Command) -> anyhow::Result<Self> {
        let child = command
            .env("RUST_LOG", "error")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn();
        child
            .map(Self)
            .with_context(|| format!("can't start {:?}", command.get_program()))
    }

    pub fn strafing_bots(invite: &Invite, count: u16) -> anyhow::Result<Self> {
        Self::start(
            env!("CARGO_BIN_EXE_backswing-bots"),
            &format!("{invite} --bot strafe --count {count}"),
        )
    }

    pub fn check_running(&mut self) -> anyhow::Result<()> {
        match self.0.try_wait()? {
            Some(status) => bail!("a child process ended early, with {status}"),
            None => Ok(()),
        }
    }

    /// Over all its threads, in the kernel too.
    pub fn cpu_time(&self) -> anyhow::Result<Duration> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0.id())).context(NEEDS_PROC)?;
        let times = threads.map(|thread| {
            let counts =
                fs::read_to_string(thread?.path().join("schedstat")).context(NEEDS_PROC)?;
            Ok(Duration::from_nanos(first_number(&counts)?))
        });
        times.sum()
    }

    /// The most that it has had resident.
    pub fn peak_memory_mib(&self) -> anyhow::Result<f64> {
        self.mib_in("status", "VmHWM:")
    }

    /// What it has resident, with each page that it shares divided among those who do.
    pub fn proportional_memory_mib(&self) -> anyhow::Result<f64> {
        self.mib_in("smaps_rollup", "Pss:")
    }

    fn mib_in(&self, file: &str, field: &str) -> anyhow::Result<f64> {
        let text =
            fs::read_to_string(format!("/proc/{}/{file}", self.0.id())).context(NEEDS_PROC)?;
        Ok(first_number(text.split_once(field).context(NEEDS_PROC)?.1)? as f64 / 1024.0)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn first_number(text: &str) -> anyhow::Result<u64> {
    text.split_whitespace()
        .next()
        .and_then(|word| word.parse().ok())
        .context(NEEDS_PROC)
}

/// Port 0 of loopback, which stands for any that is free.
pub fn any_port() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, 0).into()
}

pub fn free_port() -> std::io::Result<SocketAddr> {
    UdpSocket::bind(any_port())?.local_addr()
}

/// Figures from a busy machine are worth less, so every table says how busy it was.
pub fn print_load() {
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    crate::print(format!(
        "Load average before the run: {}",
        load.split(' ').next().unwrap_or_default()
    ));
}
