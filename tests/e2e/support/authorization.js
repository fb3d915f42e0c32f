// Authorization servers on loopback: a real one, and a stand-in that signs whatever a test wants.
import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { listen } from "./http.js";

export const scopes = ["pgsounder:data", "pgsounder:performance"];

export function signingKey(alg, { modulusLength = 2048, ...more } = {}) {
  const pair =
    alg === "ES256"
      ? generateKeyPairSync("ec", { namedCurve: "P-256" })
      : generateKeyPairSync("rsa", { modulusLength });
  const kid = randomUUID();
  return { ...pair, alg, kid, jwk: { ...pair.publicKey.export({ format: "jwk" }), kid, ...more } };
}

export const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

export function jwt({ alg, kid, privateKey }, claims, header = {}) {
  const signed = `${encode({ alg, kid, typ: "at+jwt", ...header })}.${encode(claims)}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), { key: privateKey, dsaEncoding: "ieee-p1363" }).toString("base64url")}`;
}

/** Publishes `keys`, which a test may change, by RFC 8414 alone and for an issuer with a path. */
export async function keyServer(keys) {
  const server = await listen((request, response) => {
    const documents = {
      "/.well-known/oauth-authorization-server/tenant": { issuer: server.issuer, jwks_uri: `${server.url}/keys` },
      "/keys": { keys: server.keys.map((key) => key.jwk) },
    };
    server.downloads += request.url === "/keys";
    const document = documents[request.url];
    response.writeHead(server.isDown ? 500 : document ? 200 : 404).end(JSON.stringify(document));
  });
  return Object.assign(server, { keys, issuer: `${server.url}/tenant`, downloads: 0 });
}

/** oidc-provider with open registration, where the account "analyst" signs in and consents at once. */
export async function realProvider() {
  const { default: Provider } = await import("oidc-provider");
  const server = await listen(async (request, response) => {
    if (!request.url.startsWith("/interaction/")) return provider.callback()(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "analyst", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, params.scope);
    const result = { login: { accountId: "analyst" }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });
  const provider = new Provider(server.url, {
    jwks: { keys: [signingKey("RS256").privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    scopes: ["openid", ...scopes],
    ttl: { AccessToken: 600, Grant: 600, Interaction: 600, Session: 600 },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: scopes.join(" "), accessTokenFormat: "jwt" }),
      },
    },
  });
  return server;
}

/** What an MCP client asks of its host application. The "browser" follows redirects up to the one that has the code. */
export class OAuthHost {
  redirectUrl = "http://127.0.0.1/never-opened";
  clientMetadata = {
    redirect_uris: [this.redirectUrl],
    grant_types: ["authorization_code"],
    token_endpoint_auth_method: "none",
    application_type: "native",
  };

  clientInformation = () => this.client;
  saveClientInformation = (client) => void (this.client = client);
  tokens = () => this.saved;
  saveTokens = (tokens) => void (this.saved = tokens);
  codeVerifier = () => this.verifier;
  saveCodeVerifier = (verifier) => void (this.verifier = verifier);
  discoveryState = () => this.discovery;
  saveDiscoveryState = (discovery) => void (this.discovery = discovery);

  async redirectToAuthorization(start) {
    const cookies = new Map();
    let url = start;
    while (!url.href.startsWith(this.redirectUrl)) {
      const response = await fetch(url, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
      if (!response.headers.has("location")) throw new Error(await response.text());
      for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
      url = new URL(response.headers.get("location"), url);
    }
    this.callback = url.searchParams;
  }
}
