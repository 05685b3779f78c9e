//! Which picture each step is made in.
//!
//! A player reacts to the frame in front of them. By the time that the next step falls due, the
//! game has often drawn another, in which a foe at 240 px/s is 4 px further on. So a press pins
//! the picture that was on the screen, and its step is made and judged in that one.

use backswing_shared::View;
use backswing_shared::internal::interpolation::Stamp;

/// Everyone else in one frame, and the stamp that names them.
#[derive(Clone)]
pub struct Picture<Look> {
    pub(crate) stamp: Stamp,
    pub(crate) view: View<Look>,
}

pub(crate) struct Screen<Look> {
    latest: Option<Picture<Look>>,
    /// For the next step to be offered.
    pinned: Option<Picture<Look>>,
    /// For the step that has been offered, whatever is drawn before it is made.
    offered: Option<Picture<Look>>,
    last_stepped: Option<Stamp>,
}

impl<Look: Clone> Screen<Look> {
    pub fn new() -> Self {
        Self {
            latest: None,
            pinned: None,
            offered: None,
            last_stepped: None,
        }
    }

    pub fn latest(&self) -> Option<&Picture<Look>> {
        self.latest.as_ref()
    }

    pub fn show(&mut self, picture: Picture<Look>) {
        self.latest = Some(picture);
    }

    pub fn pin(&mut self) {
        self.pinned.clone_from(&self.latest);
    }

    /// Chooses the picture for the step that is due.
    pub fn offer(&mut self) -> Option<&Picture<Look>> {
        let pinned = self.pinned.take().filter(|pinned| self.can_follow(pinned));
        self.offered = pinned.or_else(|| self.latest.clone());
        self.offered.as_ref()
    }

    /// Offers a step the picture that it has drawn for itself.
    pub fn offer_latest(&mut self) {
        self.pinned = None;
        self.offered = None;
    }

    /// Has the step that is on offer made in an earlier picture, unless a later step already was.
    pub fn offer_instead(&mut self, picture: Picture<Look>) {
        if self.can_follow(&picture) {
            self.offered = Some(picture);
        }
    }

    /// The picture for the step that is being made.
    pub fn take_for_step(&mut self) -> Option<Picture<Look>> {
        let picture = self.offered.take().or_else(|| self.latest.clone())?;
        self.last_stepped = Some(picture.stamp.clone());
        Some(picture)
    }

    /// The host refuses a view that runs backward, or that comes from another connection.
    fn can_follow(&self, Picture { stamp, .. }: &Picture<Look>) -> bool {
        let (Some(last), Some(latest)) = (&self.last_stepped, &self.latest) else {
            return false;
        };
        (last.view..=latest.stamp.view).contains(&stamp.view) && last.pair.to <= stamp.pair.to
    }
}
