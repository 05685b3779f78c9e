//! `backswing lab`: a web page that replays one action on your screen, a friend's and the host.
//!
//! This is only the server. The lessons and the page are in `backswing-lab`.

mod guard;
mod server;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::Context;
use backswing_lab::OpenedRun;
use backswing_lab::io::{MissingRun, open_run};
use clap::Args;
use tokio::net::TcpListener;

use crate::options::parse_socket_address;
use crate::process::stop::Stop;
use crate::process::terminal::{WrongCall, block_on, note, print};

const USUAL_PORT: u16 = 47680;

pub(crate) const EXAMPLES: &str = "\
Examples:
  backswing lab
  backswing lab --open run
  backswing lab --listen localhost:8000";

#[derive(Args)]
pub(crate) struct LabArgs {
    /// Where to serve the page; port 0 picks a free one [default: 127.0.0.1:47680, or a free port]
    #[arg(long, value_name = "ADDR", value_parser = parse_socket_address)]
    listen: Option<SocketAddr>,
    /// Also replay this run of any game, or one guest's folder of it, saved with --frames
    #[arg(long, value_name = "DIR")]
    open: Option<PathBuf>,
}

pub(crate) fn run(args: LabArgs) -> anyhow::Result<()> {
    let opened = args.open.as_deref().map(open).transpose()?;
    let stop = Stop::on_signals()?;
    block_on(async {
        let listener = bind(args.listen).await?;
        let address = listener.local_addr()?;
        let is_local = address.ip().is_loopback();
        if !is_local {
            note("Anyone who can reach this address can use the lab, and see an opened run.");
        }
        print(&format!("The lab is at {}", url(address)))?;
        tokio::select! {
            served = axum::serve(listener, server::routes(opened, is_local)) => Ok(served?),
            () = stop.wait(None) => Ok(()),
        }
    })
}

fn open(folder: &Path) -> anyhow::Result<OpenedRun> {
    match open_run(folder) {
        Err(error) if error.is::<MissingRun>() => Err(WrongCall(error.to_string()).into()),
        opened => opened,
    }
}

/// Where a browser on this machine finds a lab that is bound to `address`.
fn url(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        // A browser tries both families for this name. Whether `[::]` takes IPv4 differs by system.
        format!("http://localhost:{}/", address.port())
    } else {
        format!("http://{address}/")
    }
}

async fn bind(asked: Option<SocketAddr>) -> anyhow::Result<TcpListener> {
    let address = asked.unwrap_or((Ipv4Addr::LOCALHOST, USUAL_PORT).into());
    match TcpListener::bind(address).await {
        Err(error) if error.kind() == ErrorKind::AddrInUse && asked.is_none() => {
            TcpListener::bind((address.ip(), 0)).await
        }
        bound => bound,
    }
    .with_context(|| format!("can't listen on {address}; choose another address with --listen"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lab_on_every_address_is_named_in_a_way_that_suits_both_families() {
        assert_eq!(url("[::]:80".parse().unwrap()), "http://localhost:80/");
        assert_eq!(url("[::1]:80".parse().unwrap()), "http://[::1]:80/");
    }
}
