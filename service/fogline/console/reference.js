// The API reference. Swagger UI would otherwise send the document's address to its makers' validator.

import { address } from "./api.js";

SwaggerUIBundle({ url: address("openapi.json"), dom_id: "#reference", validatorUrl: null });
