export default {
  cacheDir: ".cache/node_modules",
  esbuild: { jsx: "automatic" },
  optimizeDeps: { include: ["react", "react/jsx-dev-runtime", "react-dom/client"], noDiscovery: true },
  plugins: [
    {
      name: "api",
      configureServer({ middlewares }) {
        middlewares.use("/api/login", (request, response) => {
          const right = request.headers.authorization === "Basic " + btoa("ada@example.com:analytical");
          response.writeHead(right ? 200 : 401, right ? { "Set-Cookie": "user=Ada; Path=/" } : {});
          response.end(JSON.stringify(right ? { name: "Ada" } : { error: "wrong password" }));
        });
      },
    },
  ],
};
