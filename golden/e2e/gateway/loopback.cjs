// @ts-check
// Preloaded into a server that would listen on every interface at a fixed port:
// it takes a free port on loopback instead, and prints its URL.
const net = require("node:net");

const listen = net.Server.prototype.listen;

/** @type {(this: net.Server, ...args: any[]) => net.Server} */
net.Server.prototype.listen = function () {
  return listen.call(this, { host: "127.0.0.1", port: 0 }, () => {
    const { port } = /** @type {net.AddressInfo} */ (this.address());
    console.log(`http://127.0.0.1:${port}`);
  });
};
