//! The bad link under a guest, which can be changed during play.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use backswing_netem::{Link, LinkControl, Luck, impair, impair_again};
use backswing_shared::Socket;
use backswing_shared::internal::io::lock;

#[derive(Clone)]
pub(crate) struct LinkSwitch(Arc<Mutex<Links>>);

struct Links {
    current: Link,
    /// The others that have been in force.
    earlier: Vec<Link>,
    /// A host with a name may be tried on several sockets, each with a link of its own.
    controls: BTreeMap<SocketAddr, LinkControl>,
}

impl LinkSwitch {
    pub fn new(link: Link) -> Self {
        Self(Arc::new(Mutex::new(Links {
            current: link,
            earlier: Vec::new(),
            controls: BTreeMap::new(),
        })))
    }

    /// Makes a guest's sockets, each behind this link.
    /// One that replaces another takes over its link.
    pub fn binder(&self, luck: Luck) -> impl FnMut(SocketAddr) -> io::Result<Socket> + use<> {
        let switch = self.clone();
        move |address| {
            let real = Socket::bind(address)?.into_quinn();
            let mut links = lock(&switch.0);
            if let Some(control) = links.controls.get(&address) {
                return Ok(impair_again(real, control).into());
            }
            let (socket, control) = impair(real, links.current.clone(), luck);
            links.controls.insert(address, control);
            Ok(socket.into())
        }
    }

    #[cfg(feature = "window")]
    pub fn link(&self) -> Link {
        lock(&self.0).current.clone()
    }

    #[cfg(feature = "window")]
    pub fn switch_to(&self, link: &Link) {
        let mut links = lock(&self.0);
        for control in links.controls.values() {
            control.set_link(link.clone());
        }
        let previous = std::mem::replace(&mut links.current, link.clone());
        links.earlier.push(previous);
        links.earlier.retain(|earlier| earlier != link);
    }

    /// Every link that was played through, so that a summary hides none of them.
    pub fn history(&self) -> String {
        let links = lock(&self.0);
        let mut names: Vec<_> = links.earlier.iter().map(Link::to_string).collect();
        names.push(links.current.to_string());
        names.join(" + ")
    }
}
