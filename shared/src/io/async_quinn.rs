//! quinn's own async endpoints with our settings, for tests and benchmarks that play one end.

use std::io;
use std::sync::Arc;

use quinn::{Endpoint, TokioRuntime};

use crate::quic::QuicSetup;
use crate::{Identity, Invite, Socket};

impl QuicSetup {
    /// An endpoint that accepts guests.
    pub fn host(&self, socket: Socket, identity: &Identity) -> io::Result<Endpoint> {
        let (config, server) = self.host_config(identity)?;
        let runtime = Arc::new(TokioRuntime);
        Endpoint::new_with_abstract_socket(config, Some(server), socket.into_quinn(), runtime)
    }

    /// An endpoint that connects to the host of `invite`, and to no other.
    pub fn guest(&self, socket: Socket, invite: &Invite) -> io::Result<Endpoint> {
        let (config, client) = self.guest_config(invite)?;
        let runtime = Arc::new(TokioRuntime);
        let mut endpoint =
            Endpoint::new_with_abstract_socket(config, None, socket.into_quinn(), runtime)?;
        endpoint.set_default_client_config(client);
        Ok(endpoint)
    }
}

/// Closes a connection, and tells the other end why.
pub fn close(connection: &quinn::Connection, reason: crate::Goodbye) {
    connection.close(reason.code().into(), b"");
}

/// What a guest sends first.
pub fn proof_on(connection: &quinn::Connection, invite: &Invite) -> Vec<u8> {
    crate::quic::authentication::proof_by(invite, |value, label| {
        connection.export_keying_material(value, label, b"")
    })
}
