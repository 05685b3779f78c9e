//! Making a host's invites, for any address.

use backswing_shared::internal::io::date;
use backswing_shared::internal::wire::Week;
use backswing_shared::{Address, Identity, IdentityError, Invite, WebInvite};

#[derive(Clone)]
pub(crate) struct Issuer {
    identity: Identity,
    admits_browsers: bool,
    /// Making one takes making certificates, so it is kept.
    pub(super) this_weeks: Option<WebInvite>,
}

impl Issuer {
    pub fn new(identity: Identity, admits_browsers: bool) -> Self {
        Self {
            identity,
            admits_browsers,
            this_weeks: None,
        }
    }

    pub fn invite(&self, address: &Address) -> Invite {
        self.identity.invite(address.clone())
    }

    /// Nothing, unless the host admits browsers.
    pub fn web_invite(&mut self, address: &Address) -> Result<Option<WebInvite>, IdentityError> {
        let week = self.this_weeks.as_ref().map(|invite| invite.token().week);
        if self.admits_browsers && week != Some(Week::of(date())) {
            self.this_weeks = Some(self.identity.web_invite(address.clone())?);
        }
        Ok(self
            .this_weeks
            .as_ref()
            .map(|invite| invite.at(address.clone())))
    }
}
