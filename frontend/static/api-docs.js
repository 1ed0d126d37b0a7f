// With no validator, it asks nothing of any other host.
SwaggerUIBundle({ url: "/api/v1/openapi.json", dom_id: "#swagger", validatorUrl: null, defaultModelsExpandDepth: 0 });
