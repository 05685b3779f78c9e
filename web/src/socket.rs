//! What the transport needs of a browser.

use std::time::Duration;

use bytes::Bytes;

/// One WebTransport session at a time, with one two-way stream. No call waits.
pub trait Socket {
    /// Whether this page can have a session at all.
    fn support(&self) -> Support;

    /// The time since the start of 1970, by the device's calendar.
    fn date(&self) -> Duration;

    /// Whether the page lacks permission to reach this machine, or else the rest of its network.
    fn is_barred_from_local(&self, is_loopback: bool) -> bool;

    /// Starts a session with a server that has one of these certificates.
    fn open(&mut self, url: &str, fingerprints: &[[u8; 32]]);

    /// The next thing that happened to that session.
    fn poll_event(&mut self) -> Option<SocketEvent>;

    /// Adds to the stream.
    fn write(&mut self, bytes: &[u8]);

    /// Sends a datagram, or drops it if earlier ones are still waiting.
    fn send_datagram(&mut self, bytes: &[u8]);

    /// Starts on an HMAC-SHA-256, which comes back as [`SocketEvent::Signed`].
    fn sign(&mut self, key: &[u8], text: &[u8]);

    /// Ends the session, after `linger` unless the host ends it first. No more events come.
    fn close(&mut self, linger: Duration);
}

/// Whether a page has WebTransport.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// It has.
    Present,
    /// The browser has none.
    Absent,
    /// It came over plain http.
    InsecurePage,
}

/// Something that happened to a session.
#[derive(Debug)]
pub enum SocketEvent {
    /// It has its stream.
    Opened,
    /// More of the stream came.
    Stream(Bytes),
    /// A datagram came.
    Datagram(Bytes),
    /// The signature that was asked for.
    Signed(Bytes),
    /// It couldn't be made, or has ended, in the browser's own words.
    Closed(String),
}
