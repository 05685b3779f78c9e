//! Accepting connections, checking their knock, and reading from them.

use std::sync::Arc;
use std::time::Duration;

use backswing_shared::internal::{
    Clock, IDLE_TIMEOUT, KNOCK_BYTES, MAX_MESSAGE_UP, MessageReader, MessageWriter, StreamError, check_knock,
    close, goodbye_in,
};
use backswing_shared::{Channel, Goodbye, Identity};
use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::timeout;

/// How many connections may be open without having proved the secret.
const MAX_UNPROVED: usize = 512;

/// With more unproved than this, a newcomer must first show that its address is really its own.
/// Packets with forged addresses then take up no room.
const CROWDED: usize = 64;

/// Names a connection until the host gives it a [`Peer`](crate::Peer).
pub(super) type LinkId = u64;

/// What the connections' tasks tell the server.
pub(super) enum Inbound {
    Opened(LinkId, quinn::Connection, MessageWriter),
    /// With the time of its arrival.
    Message(LinkId, Duration, Channel, Bytes),
    /// With the guest's reason if it gave one, or else the rule that it broke.
    Closed(LinkId, Result<Option<Goodbye>, &'static str>),
    TurnedAway(String),
}

pub(super) async fn accept(
    endpoint: quinn::Endpoint,
    identity: Identity,
    clock: Clock,
    inbox: mpsc::Sender<Inbound>,
) {
    let identity = Arc::new(identity);
    let unproved = Arc::new(Semaphore::new(MAX_UNPROVED));
    let mut link = 0;
    while let Some(incoming) = endpoint.accept().await {
        if MAX_UNPROVED - unproved.available_permits() > CROWDED && !incoming.remote_address_validated() {
            incoming.retry().ok();
        } else if let Ok(permit) = unproved.clone().try_acquire_owned() {
            link += 1;
            tokio::spawn(attend(link, incoming, permit, identity.clone(), clock, inbox.clone()));
        } else {
            // It will try again by itself.
            incoming.ignore();
        }
    }
}

/// One connection's whole life. It ends early, with `None`, if the server has gone.
async fn attend(
    link: LinkId,
    incoming: quinn::Incoming,
    unproved: OwnedSemaphorePermit,
    identity: Arc<Identity>,
    clock: Clock,
    inbox: mpsc::Sender<Inbound>,
) -> Option<()> {
    let address = incoming.remote_address();
    let admitted = timeout(IDLE_TIMEOUT, admit(incoming, &identity)).await;
    drop(unproved);
    let (connection, writer, mut reader) = match admitted.unwrap_or(Err("didn't prove the secret in time")) {
        Ok(admitted) => admitted,
        Err(cause) => return inbox.send(Inbound::TurnedAway(format!("{address} {cause}"))).await.ok(),
    };
    inbox.send(Inbound::Opened(link, connection.clone(), writer)).await.ok()?;

    let end = loop {
        let (channel, bytes) = tokio::select! {
            biased;
            datagram = connection.read_datagram() => match datagram {
                Ok(bytes) => (Channel::Datagram, bytes),
                Err(error) => break Ok(goodbye_in(&error)),
            },
            message = reader.next() => match message {
                Ok(bytes) => (Channel::Reliable, bytes),
                Err(StreamError::Lost) => break Ok(goodbye_in(&connection.closed().await)),
                Err(StreamError::Broken(cause)) => break Err(cause),
            },
        };
        inbox.send(Inbound::Message(link, clock.now(), channel, bytes)).await.ok()?;
    };
    inbox.send(Inbound::Closed(link, end)).await.ok()
}

/// Nothing is sent on a connection until this has passed.
async fn admit(
    incoming: quinn::Incoming,
    identity: &Identity,
) -> Result<(quinn::Connection, MessageWriter, MessageReader), &'static str> {
    const GAVE_UP: &str = "left before proving the secret";
    let connection =
        incoming.await.map_err(|_| "didn't finish the handshake; its invite may be for another host")?;
    let (send, mut receive) = connection.accept_bi().await.map_err(|_| GAVE_UP)?;
    let mut knock = [0; KNOCK_BYTES];
    receive.read_exact(&mut knock).await.map_err(|_| GAVE_UP)?;
    if let Err(reason) = check_knock(&connection, identity, &knock) {
        close(&connection, reason);
        return Err(if reason == Goodbye::WrongSecret {
            "has the wrong secret"
        } else {
            "runs another version"
        });
    }
    Ok((connection, MessageWriter::new(send, &[]), MessageReader::new(receive, MAX_MESSAGE_UP)))
}
