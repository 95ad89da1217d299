import { text } from "node:stream/consumers";

const start = JSON.stringify([{ title: "Buy milk", done: false }]);
let state = start;

export default {
  cacheDir: ".cache/node_modules",
  esbuild: { jsx: "automatic" },
  optimizeDeps: { include: ["react", "react/jsx-dev-runtime", "react-dom/client"], noDiscovery: true },
  plugins: [
    {
      name: "api",
      configureServer({ middlewares }) {
        middlewares.use("/state", async (request, response) => {
          if (request.method === "PUT") state = await text(request);
          if (request.method === "DELETE") state = start;
          response.end(state);
        });
      },
    },
  ],
};
