//! A mapping by whichever protocol the router speaks.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV4, UdpSocket};
use std::time::Duration;

use backswing_shared::internal::io::random_bytes;

use super::gateway::default_gateway;
use super::{MappingError, MappingOptions, MappingProtocol, is_public, nat_pmp, pcp, upnp};

/// What is asked of the router.
pub(super) struct Request {
    pub router: Ipv4Addr,
    /// The host's socket, as the router sees it.
    pub local: SocketAddrV4,
    /// The one that we would like.
    pub public_port: u16,
    pub seconds: u32,
    /// By this, PCP knows a later request to be ours.
    pub nonce: [u8; 12],
}

impl Request {
    pub fn new(listening: SocketAddr, options: &MappingOptions) -> Result<Self, MappingError> {
        let ip = listening.ip().to_canonical();
        let router = options.router.or_else(default_gateway);
        let router = router.ok_or(MappingError::NoRouter)?;
        let local = match ip {
            _ if ip.is_unspecified() => address_towards(router)?,
            IpAddr::V4(ip) if !ip.is_loopback() || router.is_loopback() => ip,
            _ => return Err(MappingError::NotListening { listening: ip }),
        };
        Ok(Self {
            router,
            local: SocketAddrV4::new(local, listening.port()),
            public_port: listening.port(),
            seconds: options.lease.as_secs() as u32,
            nonce: random_bytes()?,
        })
    }

    pub fn no_answer(&self) -> MappingError {
        MappingError::NoAnswer {
            router: self.router,
        }
    }
}

/// Connecting a UDP socket sends nothing, but has the system choose its address.
fn address_towards(router: Ipv4Addr) -> Result<Ipv4Addr, MappingError> {
    const ANY_PORT: u16 = 9;
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    socket.connect((router, ANY_PORT))?;
    match socket.local_addr()?.ip() {
        IpAddr::V4(ip) => Ok(ip),
        IpAddr::V6(_) => Err(MappingError::NoRouter),
    }
}

/// What the router has agreed to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grant {
    pub public: SocketAddrV4,
    pub lifetime: Duration,
}

pub(super) enum Lease {
    Pcp,
    NatPmp,
    Upnp(Box<upnp::Gateway>),
}

impl Lease {
    /// Tries each protocol, the newest first. A router may refuse by one and agree by another.
    pub fn obtain(request: &Request) -> Result<(Self, Grant), MappingError> {
        use MappingProtocol::{NatPmp, Pcp, Upnp};
        let mut failure = request.no_answer();
        for protocol in [Pcp, NatPmp, Upnp] {
            match Self::obtain_by(protocol, request) {
                Ok(obtained) => return Ok(obtained),
                Err(error) if error.weight() > failure.weight() => failure = error,
                Err(_) => {}
            }
        }
        Err(failure)
    }

    fn obtain_by(
        protocol: MappingProtocol,
        request: &Request,
    ) -> Result<(Self, Grant), MappingError> {
        let mut lease = match protocol {
            MappingProtocol::Pcp => Self::Pcp,
            MappingProtocol::NatPmp => Self::NatPmp,
            MappingProtocol::Upnp => Self::Upnp(Box::new(upnp::Gateway::find(request)?)),
        };
        let grant = lease.ask(request)?;
        Ok((lease, grant))
    }

    pub fn protocol(&self) -> MappingProtocol {
        match self {
            Self::Pcp => MappingProtocol::Pcp,
            Self::NatPmp => MappingProtocol::NatPmp,
            Self::Upnp(_) => MappingProtocol::Upnp,
        }
    }

    /// Makes the mapping, or renews it.
    pub fn ask(&mut self, request: &Request) -> Result<Grant, MappingError> {
        let grant = match self {
            Self::Pcp => pcp::map(request)?,
            Self::NatPmp => nat_pmp::map(request)?,
            Self::Upnp(gateway) => gateway.map(request)?,
        };
        if grant.public.port() == 0 || grant.lifetime.is_zero() {
            let cause = "it lends no port, or lends it for no time";
            return Err(MappingError::bad_answer(self.protocol(), cause));
        }
        Ok(grant)
    }

    pub fn release(&self, request: &Request) -> Result<(), MappingError> {
        match self {
            Self::Pcp => pcp::unmap(request),
            Self::NatPmp => nat_pmp::unmap(request),
            Self::Upnp(gateway) => gateway.unmap(),
        }
    }
}

/// Passes a router's own address if the internet can reach it.
pub(super) fn check_public(ip: Ipv4Addr) -> Result<Ipv4Addr, MappingError> {
    if is_public(ip.into()) {
        return Ok(ip);
    }
    let address = Some(ip).filter(|ip| !ip.is_unspecified());
    Err(MappingError::NoPublicAddress { address })
}
