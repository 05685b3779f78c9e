//! Running a host and its bots as child processes.

use std::io::{BufRead, BufReader, Write};
use std::net::Ipv4Addr;
use std::path::PathBuf;

use anyhow::Context;
use backswing_netem::{Link, Relay, RelayOptions, RelayStats};
use backswing_shared::Invite;

use crate::options::{BotSpec, ListenFlags, OutputFlags, RunFlags, flag};
use crate::process::child::Process;
use crate::process::terminal::print;

/// The last line that a host prints on starting begins with this.
pub(crate) const READY: &str = "Hit log: ";

/// A running host and its bots. Dropping it ends them all.
pub(crate) struct Launched {
    /// The run's folder.
    pub folder: PathBuf,
    /// For this machine.
    pub invite: Invite,
    /// All that the host printed on starting: its invites, and where its log is.
    #[cfg_attr(
        not(feature = "window"),
        expect(dead_code, reason = "only `play` prints it")
    )]
    pub greeting: String,
    // Dropped in this order, so that the bots get their last verdicts.
    bots: Vec<Process>,
    host: Process,
    /// Carries the host's link, if it has one.
    relay: Option<Relay>,
}

impl Launched {
    /// Starts the host, waits until it is ready, and starts one process for each bot.
    /// The bots leave by themselves after the run's duration, if it has one.
    pub fn start(
        run: &RunFlags,
        listen: &ListenFlags,
        host_link: Option<&Link>,
        bots: &[BotSpec],
    ) -> anyhow::Result<Self> {
        let folder = run.output.run_folder()?;
        let output = OutputFlags {
            out: Some(folder.clone()),
            ..run.output.clone()
        };
        let host_output = OutputFlags {
            duration: None,
            ..output.clone()
        };
        let arguments = [
            vec!["host".into()],
            host_output.arguments(),
            listen.arguments(),
            run.host.arguments(),
        ];
        let mut host = Process::spawn("the host".to_owned(), arguments.concat())?;

        let (greeting, invite) = read_greeting(&mut host).context("the host didn't start")?;

        let relay = host_link
            .map(|link| start_relay(&invite, link, run.host.seed()))
            .transpose()
            .context("can't set up the host's link")?;
        let bots_invite = match &relay {
            Some(relay) => invite.at(relay.local_addr()),
            None => invite.clone(),
        };

        let mut launched = Self {
            folder,
            invite,
            greeting,
            bots: Vec::new(),
            host,
            relay,
        };
        for (number, bot) in (1u64..).zip(bots) {
            let identity = [
                flag("number", Some(number)),
                flag("bot", Some(&bot.text)),
                flag("seed", Some(run.host.seed())),
            ];
            let arguments = [
                vec!["bot".into(), "-".into()],
                identity.concat(),
                output.arguments(),
                run.guest.arguments(),
            ];
            let mut process = Process::spawn(format!("bot-{number}"), arguments.concat())?;
            // Not as an argument, which other users of this machine could read.
            if let Some(input) = &mut process.child.stdin {
                writeln!(input, "{bots_invite}")
                    .with_context(|| format!("{} didn't start", process.name))?;
            }
            launched.bots.push(process);
        }
        Ok(launched)
    }

    /// Whether any bot is still playing. It is an error if a child has failed,
    /// or the host has gone.
    pub fn are_bots_playing(&mut self) -> anyhow::Result<bool> {
        anyhow::ensure!(self.host.is_running()?, "the host stopped early");
        let mut any_is_playing = false;
        for bot in &mut self.bots {
            any_is_playing |= bot.is_running()?;
        }
        Ok(any_is_playing)
    }

    /// What has crossed the host's link so far, if it has one.
    pub fn host_link_traffic(&self) -> Option<RelayStats> {
        self.relay.as_ref().map(Relay::stats)
    }

    /// Ends the bots and then the host, and waits until their files are whole.
    pub fn finish(mut self) -> anyhow::Result<()> {
        self.let_bots_go();
        for bot in &mut self.bots {
            bot.finish()?;
        }
        self.host.finish()
    }

    /// All at once, so that none waits its turn.
    fn let_bots_go(&mut self) {
        for bot in &mut self.bots {
            bot.let_go();
        }
    }
}

impl Drop for Launched {
    fn drop(&mut self) {
        self.let_bots_go();
    }
}

/// A relay in front of the host, whose clients all share `link`.
fn start_relay(host: &Invite, link: &Link, seed: u64) -> anyhow::Result<Relay> {
    let server = host.address().to_string().parse()?;
    let options = RelayOptions::new((Ipv4Addr::LOCALHOST, 0).into(), server, link.clone())
        .shared(true)
        .seed(seed)
        // A bot that comes back on a new port is a new client, and the host limits its own guests.
        .max_clients(usize::MAX);
    Ok(Relay::start(options)?)
}

/// What a host prints until it is ready, and the first invite in that.
fn read_greeting(host: &mut Process) -> Option<(String, Invite)> {
    let mut greeting = String::new();
    let mut lines = BufReader::new(host.child.stdout.take()?).lines();
    while let Some(line) = lines.next() {
        let line = line.ok()?;
        greeting += &format!("{line}\n");
        if line.starts_with(READY) {
            let invite = greeting.lines().find_map(|line| line.parse().ok())?;
            // All that it prints later is new invites. The thread ends with the host.
            let pass_on = move || {
                lines
                    .map_while(Result::ok)
                    .try_for_each(|line| print(&line))
            };
            std::thread::Builder::new().spawn(pass_on).ok()?;
            return Some((greeting, invite));
        }
    }
    None
}
