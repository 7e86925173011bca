export default (event: { messages: string[] }) => void event.messages.push("hello");
