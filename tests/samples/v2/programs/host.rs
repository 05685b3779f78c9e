use std::net::{Ipv6Addr, SocketAddr};

use backswing_host::{HostOptions, HostThread, StartError};
use backswing_shared::{Game, MaxRewind};

fn host<G: Game>(game: G) -> Result<HostThread<G>, StartError> {
    let options = HostOptions::default()
        .max_guests(4)
        .max_rewind(MaxRewind::Auto);
    let every_address = SocketAddr::from((Ipv6Addr::UNSPECIFIED, 47600));

    let host = HostThread::builder(game)
        .options(options)
        .listen(every_address) // The default is loopback only.
        .log_to("runs/first") // Optional: the hit log. Each match needs a new folder.
        .spawn()?;
    println!("On this machine, join with {}", host.invite());
    Ok(host)
}
