//! Saying clearly why a page couldn't join, or couldn't go on.

use backswing_guest::ConnectionError;
use backswing_shared::Address;

/// Why a guest in a browser couldn't join, or couldn't go on. Each message says what to do.
///
/// A message can hold the host's own words, so show it as text, and never as HTML.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WebError {
    /// The page is not a secure context.
    #[error(
        "this page came over plain http, where browsers switch WebTransport off; open it over \
         https, or download it and open the file"
    )]
    InsecurePage,
    /// The browser is too old, or has WebTransport switched off.
    #[error("this browser has no WebTransport; use a recent Chrome, Edge or Firefox")]
    NoWebTransport,
    /// It is past [`WebInvite::expires`](backswing_shared::WebInvite::expires), by this device's
    /// clock.
    #[error(
        "the invite has expired, as each does within two weeks; ask the host for a new one, or \
         if it is new, check this device's date"
    )]
    Expired,
    /// By this device's clock, the host's certificate is not yet valid.
    #[error("the invite was made days after the date that this device shows; check both clocks")]
    WrongDate,
    /// The host has a private address, and the page may not reach those.
    #[error(
        "the host is at {address}, on a local network, and the browser doesn't let this page go \
         there; allow local network access in the site's settings, or download the page and open \
         the file"
    )]
    #[non_exhaustive]
    LocalNetworkBlocked {
        /// The invite's.
        address: Address,
    },
    /// The handshake failed. A browser doesn't say whether for silence or for another certificate.
    #[error(
        "nobody at {address} answered to this invite; check that the host is running and admits \
         browsers, that it has not restarted since it made the invite, and that UDP to its port is \
         forwarded and not blocked (the browser says: {cause})"
    )]
    #[non_exhaustive]
    NobodyListening {
        /// The invite's.
        address: Address,
        /// The browser's own words.
        cause: String,
    },
    /// What can also befall a native guest, such as a full game or another version.
    #[error(transparent)]
    Connection(#[from] ConnectionError),
}
