const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = () => {
  const server = { command: "gopls", options: { env: { ...process.env, GOPROXY: "off", GOTOOLCHAIN: "local" } } };
  return new LanguageClient("gopls", server, { documentSelector: [{ scheme: "file", language: "go" }] }).start();
};
