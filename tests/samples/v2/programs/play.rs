use backswing_guest::{Frame, GuestEvent, GuestThread};
use backswing_shared::{Game, Invite};

fn play<G: Game<Input: Default>>(
    invite: &Invite,
    mut read_keys: impl FnMut() -> Option<G::Input>,
    mut draw: impl FnMut(Option<Frame<G>>),
) -> Result<(), Box<dyn std::error::Error>> {
    let guest = GuestThread::<G>::builder(invite).spawn()?;
    while let Some(keys) = read_keys() {
        if guest.has_ended() {
            break;
        }
        guest.hold(keys);
        while let Some(event) = guest.poll_event() {
            match event {
                GuestEvent::Attacked(_seen) => { /* A spark, at once. */ }
                GuestEvent::Ruled(_ruling) => { /* The host's verdict, a round trip later. */ }
                _ => {}
            }
        }
        draw(guest.frame()); // Nothing while it is joining.
    }
    let reason = guest.leave()?;
    println!("Stopped: {reason}");
    Ok(())
}
