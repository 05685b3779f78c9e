//! The page's guest, as the screen needs it.

use std::cell::RefCell;
use std::ops::DerefMut;
use std::rc::Rc;

use backswing_arena::{Arena, Status};
use backswing_guest::{Figures, Frame, GuestEvent, Readings, Traffic};
use backswing_netem::{Link, LinkControl};
use backswing_screen::{Controls, Seat};
use backswing_shared::{Playout, Prediction};
use backswing_web::{WebGuest, WebGuestBuilder};

use super::timings::Timings;
use crate::Settings;

pub struct PageSeat {
    pub guest: WebGuest<Arena>,
    pub timings: Rc<RefCell<Timings>>,
    controls: Rc<RefCell<Controls>>,
    link: LinkControl,
    /// Every link that has been in force, the latest last.
    link_names: RefCell<Vec<String>>,
}

impl PageSeat {
    /// `link` steers the simulated link that `builder` plays through.
    pub fn join(builder: WebGuestBuilder<Arena>, link: LinkControl, settings: &Settings) -> Self {
        let controls = Rc::new(RefCell::new(Controls::default()));
        let timings = Rc::new(RefCell::new(Timings {
            is_wanted: settings.timings,
            ..Timings::default()
        }));
        let person = {
            let (controls, timings) = (controls.clone(), timings.clone());
            move |frame: &Frame<Arena>| {
                timings.borrow_mut().note_step(frame);
                controls.borrow_mut().steer(frame)
            }
        };
        Self {
            guest: builder.options(settings.guest.clone()).pilot(person).join(),
            timings,
            controls,
            link_names: RefCell::new(vec![link.link().to_string()]),
            link,
        }
    }

    /// Takes those settings that can change during play.
    pub fn change(&self, settings: &Settings) {
        let link = settings.link.clone().unwrap_or_default();
        if link != self.link() {
            self.switch_link(&link);
        }
        if let Some(playout) = settings.playout {
            self.set_playout(playout);
        }
        self.set_prediction(settings.prediction);
    }

    /// Every link that was played through, so that a summary hides none of them.
    pub fn link_history(&self) -> String {
        self.link_names.borrow().join(" + ")
    }
}

impl Seat for PageSeat {
    fn controls(&self) -> impl DerefMut<Target = Controls> {
        self.controls.borrow_mut()
    }

    fn frame(&self) -> Option<Frame<Arena>> {
        let frame = self.guest.frame()?;
        self.timings.borrow_mut().note_frame(&frame);
        Some(frame)
    }

    fn pin_frame(&self) {
        self.guest.pin_frame();
    }

    fn poll_event(&self) -> Option<GuestEvent<Status>> {
        self.guest.poll_event()
    }

    fn send(&self, message: Status) {
        self.guest.send(message).ok();
    }

    fn figures(&self) -> Figures {
        self.guest.figures()
    }

    fn readings(&self) -> Option<Readings> {
        self.guest.readings()
    }

    fn traffic(&self) -> Traffic {
        self.guest.traffic()
    }

    fn set_prediction(&self, prediction: Prediction) {
        self.guest.set_prediction(prediction);
    }

    fn set_playout(&self, playout: Playout) {
        self.guest.set_playout(playout);
    }

    fn link(&self) -> Link {
        self.link.link()
    }

    fn switch_link(&self, link: &Link) {
        self.link.set_link(link.clone());
        let (mut names, name) = (self.link_names.borrow_mut(), link.to_string());
        names.retain(|earlier| *earlier != name);
        names.push(name);
    }
}
