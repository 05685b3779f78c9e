use std::time::Duration;

use backswing_guest::Frame;
use backswing_host::HostOptions;
use backswing_shared::{Game, MaxRewind};
use backswing_sim::{Sim, SimGuest};

fn check<G: Game>(
    new_game: fn() -> G,
    pilot: fn(&Frame<G>) -> G::Input,
) -> Result<(), Box<dyn std::error::Error>> {
    for link in ["clean", "far", "everything"] {
        let run = Sim::new(new_game())
            .host(HostOptions::default().max_rewind(MaxRewind::Auto))
            .guest(SimGuest::new(pilot).link(link.parse()?))
            .duration(Duration::from_secs(30)) // The default is 10 s.
            .run()?;
        let audit = run.audit();
        assert!(audit.passed, "{link}: {audit}");
        println!("{link}: {} corrections", run.guests[0].corrections.len());
    }
    Ok(())
}
