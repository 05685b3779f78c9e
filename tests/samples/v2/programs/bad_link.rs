use backswing_guest::{GuestBuilder, GuestThread};
use backswing_netem::{Link, Luck, impair};
use backswing_shared::{Game, Invite, Socket};

fn through<G: Game>(invite: &Invite, link: Link) -> GuestBuilder<G> {
    GuestThread::builder(invite).through(link.to_string(), move |address| {
        let socket = Socket::bind(address)?.into_quinn();
        let luck = Luck::new(1, 1);
        let (impaired, _control) = impair(socket, link.clone(), luck);
        Ok(impaired.into())
    })
}
