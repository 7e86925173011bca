export default (event) => event.messages.push("Hello");
