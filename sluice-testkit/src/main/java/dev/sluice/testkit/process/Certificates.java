package dev.sluice.testkit.process;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Makes self-signed certificates for the tests' servers and clients. */
public final class Certificates {
  private Certificates() {}

  /** Returns the key store NAME.p12, which holds the key under that name. */
  public static Path forLoopback(Path folder, String name, String password)
      throws IOException, InterruptedException {
    Path store = folder.resolve(name + ".p12");
    Child keytool =
        Child.start(
            folder,
            Map.of(),
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-genkeypair",
                "-keyalg",
                "RSA",
                "-keysize",
                "2048",
                "-alias",
                name,
                "-dname",
                "CN=localhost,O=" + name,
                "-ext",
                "san=ip:127.0.0.1,dns:localhost",
                "-keystore",
                store.toString(),
                "-storepass",
                password));
    keytool.succeed();
    return store;
  }

  /** A context that shows a new certificate for the loopback address, and trusts only that one. */
  public static SSLContext selfSigned(Path folder, String name)
      throws IOException, InterruptedException, GeneralSecurityException {
    String password = "secret";
    KeyStore store =
        KeyStore.getInstance(forLoopback(folder, name, password).toFile(), password.toCharArray());
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, password.toCharArray());
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    return context;
  }
}
