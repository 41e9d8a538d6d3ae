// The API reference.

import { address } from "./api.js";

const spec = await (await fetch(address("openapi.json"))).json();
// Without a server, "Try it out" goes to the site's root and misses a proxy's sub-path.
const servers = [{ url: address(".").replace(/\/$/, "") }];

// Swagger UI would otherwise send the document's address to its makers' validator.
SwaggerUIBundle({ spec: { ...spec, servers }, dom_id: "#reference", validatorUrl: null });
